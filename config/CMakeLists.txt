dramlens_library(dramlens_config LINK dramlens_profile)
file(RELATIVE_PATH bin_to_lib "${CMAKE_INSTALL_FULL_BINDIR}" "${CMAKE_INSTALL_FULL_LIBDIR}")
set_source_files_properties(output/installation.cpp PROPERTIES COMPILE_DEFINITIONS DRAMLENS_BIN_TO_LIB="${bin_to_lib}")
