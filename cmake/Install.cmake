# What `cmake --install` and CPack put in place. The result works wherever it is moved.
option(DRAMLENS_BUNDLE_CUPTI "Install a copy of CUPTI, for machines without the CUDA Toolkit" OFF)

set(generated "${PROJECT_BINARY_DIR}/share")
file(MAKE_DIRECTORY "${generated}")
add_custom_command(OUTPUT "${generated}/dramlens.1" "${generated}/dramlens.bash" DEPENDS dramlens VERBATIM
  COMMAND dramlens man-page > "${generated}/dramlens.1"
  COMMAND dramlens completion bash > "${generated}/dramlens.bash")
# All that `cmake --install` needs, without the tests and samples.
add_custom_target(installable ALL DEPENDS "${generated}/dramlens.1")

install(TARGETS dramlens)
install(FILES "${generated}/dramlens.1" DESTINATION "${CMAKE_INSTALL_MANDIR}/man1")
install(FILES "${generated}/dramlens.bash" DESTINATION "${CMAKE_INSTALL_DATADIR}/bash-completion/completions"
        RENAME dramlens)
install(DIRECTORY include/dramlens DESTINATION "${CMAKE_INSTALL_INCLUDEDIR}")
install(DIRECTORY schema/ DESTINATION "${CMAKE_INSTALL_DATADIR}/dramlens" FILES_MATCHING PATTERN "*.json")
install(DIRECTORY docs DESTINATION "${CMAKE_INSTALL_DOCDIR}")
install(FILES README.md packaging/THIRD-PARTY.md DESTINATION "${CMAKE_INSTALL_DOCDIR}")

set(module_folder "${CMAKE_INSTALL_DATADIR}/modulefiles/dramlens")
file(RELATIVE_PATH module_to_prefix "${CMAKE_INSTALL_FULL_DATADIR}/modulefiles/dramlens" "${CMAKE_INSTALL_PREFIX}")
configure_file(packaging/modulefile.in "${generated}/modulefile" @ONLY)
install(FILES "${generated}/modulefile" DESTINATION "${module_folder}" RENAME "${PROJECT_VERSION}")

set(package_name "dramlens-${PROJECT_VERSION}")
if(TARGET dramlens_inject)
  add_dependencies(installable dramlens_inject)
  install(TARGETS dramlens_inject LIBRARY DESTINATION "${CMAKE_INSTALL_LIBDIR}")
  string(APPEND package_name "-cuda${CUDAToolkit_VERSION_MAJOR}")
endif()
if(DRAMLENS_CUDA AND DRAMLENS_BUNDLE_CUPTI)
  # A folder of its own keeps this copy off the loader's path, where it could displace a program's. The wheel
  # leaves this component out.
  set(cupti_destination "${CMAKE_INSTALL_LIBDIR}/dramlens")
  file(REAL_PATH "${CUPTI_LIBRARY}" cupti)
  get_filename_component(cupti_folder "${cupti}" DIRECTORY)
  install(FILES "${cupti}" DESTINATION "${cupti_destination}" RENAME "libcupti.so.${CUDAToolkit_VERSION_MAJOR}"
          COMPONENT cupti)
  install(FILES "${cupti_folder}/libnvperf_host.so" "${cupti_folder}/libnvperf_target.so"
          DESTINATION "${cupti_destination}" COMPONENT cupti)
endif()

set(CPACK_GENERATOR TGZ DEB)
set(CPACK_PACKAGE_FILE_NAME "${package_name}-linux-${CMAKE_SYSTEM_PROCESSOR}")
set(CPACK_PACKAGE_CONTACT "The dramlens project")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
string(CONCAT CPACK_DEBIAN_PACKAGE_DESCRIPTION
    "dramlens profiles an unmodified CUDA program. For each kernel it leads from\n"
    "the bytes that the threads asked for to the bytes that DRAM counted.")
if(NOT CPACK_DEBIAN_PACKAGE_DEPENDS)
  set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
endif()
set(CPACK_VERBATIM_VARIABLES ON)
include(CPack)
