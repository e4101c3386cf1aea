dramlens_library(dramlens_config LINK dramlens_profile)
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
file(RELATIVE_PATH lib_to_bin "${CMAKE_INSTALL_FULL_LIBDIR}" "${CMAKE_INSTALL_FULL_BINDIR}")
set_source_files_properties(output/installation.cpp PROPERTIES
  COMPILE_DEFINITIONS "DRAMLENS_BIN_TO_LIB=\"${bin_to_lib}\";DRAMLENS_LIB_TO_BIN=\"${lib_to_bin}\"")
