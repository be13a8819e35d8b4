"""Worker processes cannot import a package's `__main__`, so the work is in a module of its own."""

from training.rebuilding import main

if __name__ == "__main__":
    main()
