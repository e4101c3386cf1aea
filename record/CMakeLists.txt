dramlens_library(dramlens_record LINK dramlens_config ${CMAKE_DL_LIBS})
dramlens_measure_coverage(dramlens_record)
