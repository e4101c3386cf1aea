dramlens_library(dramlens_profile LINK dramlens_base dramlens_sqlite)
target_include_directories(dramlens_profile SYSTEM PRIVATE "${XXHASH_INCLUDE_DIR}")
