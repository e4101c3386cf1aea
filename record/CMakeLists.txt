dramlens_library(dramlens_record LINK dramlens_config ${CMAKE_DL_LIBS})
