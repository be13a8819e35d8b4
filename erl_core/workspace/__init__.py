"""All that needs a workspace, by feature. The modules beside the features span them all."""
