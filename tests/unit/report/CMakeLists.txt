dramlens_subdirectories()
