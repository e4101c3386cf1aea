if(DRAMLENS_CUDA)
  dramlens_unit_tests(collector_tests dramlens_collectors)
endif()
