# The libraries, their headers, the CMake package and the pkg-config files.
include(CMakePackageConfigHelpers)

set(libraries pixact)
if(PIXACT_IO)
  list(APPEND libraries pixact_io)
endif()
# CMake would pad their search path with empty entries, which name the working directory.
set_target_properties(${libraries} PROPERTIES BUILD_WITH_INSTALL_RPATH ON)
install(TARGETS ${libraries} EXPORT pixact)
install(DIRECTORY include/pixact ${PROJECT_BINARY_DIR}/include/pixact TYPE INCLUDE)
install(FILES LICENSE ${PROJECT_BINARY_DIR}/docs/reference.md TYPE DOC)

# Shared libraries whose dependencies are all private need nothing but their targets.
set(package_dir ${CMAKE_INSTALL_LIBDIR}/cmake/pixact)
install(EXPORT pixact NAMESPACE pixact:: FILE pixactConfig.cmake DESTINATION ${package_dir})
write_basic_package_version_file(pixactConfigVersion.cmake COMPATIBILITY SameMajorVersion)
install(FILES ${PROJECT_BINARY_DIR}/pixactConfigVersion.cmake DESTINATION ${package_dir})

file(RELATIVE_PATH pc_includedir ${CMAKE_INSTALL_FULL_LIBDIR} ${CMAKE_INSTALL_FULL_INCLUDEDIR})
foreach(library IN LISTS libraries)
  configure_file(cmake/pixact.pc.in ${library}.pc @ONLY)
  install(FILES ${PROJECT_BINARY_DIR}/${library}.pc DESTINATION ${CMAKE_INSTALL_LIBDIR}/pkgconfig)
  set(pc_requires pixact)
endforeach()
