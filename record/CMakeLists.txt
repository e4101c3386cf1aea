dramlens_library(dramlens_record LINK dramlens_config ${CMAKE_DL_LIBS})
dramlens_measure_coverage(dramlens_record)

set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS scopes/torch_names.py)
file(READ scopes/torch_names.py torch_names_source)
configure_file(scopes/torch_names_source.h.in scopes/torch_names_source.h @ONLY)
target_include_directories(dramlens_record PRIVATE "${PROJECT_BINARY_DIR}")
