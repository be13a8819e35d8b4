"""The parts of the Results screen. Each tab is a function of the actor, the project and the overview."""
