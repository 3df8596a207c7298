# The drop-in for NPP: headers and shim libraries, generated from table/.
set(npp_build ${CMAKE_CURRENT_BINARY_DIR})
set(npp_install ${CMAKE_INSTALL_LIBDIR}/pixact/npp)

# The table says which libraries exist, so the generator runs whenever CMake does.
file(GLOB_RECURSE generator_inputs CONFIGURE_DEPENDS table/*.toml nppgen/*.py)
set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${generator_inputs})
execute_process(COMMAND ${Python_EXECUTABLE} -B -m nppgen ${npp_build}
  WORKING_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR} COMMAND_ERROR_IS_FATAL ANY)
include(${npp_build}/generated/libraries.cmake)

add_library(npp_headers INTERFACE)
target_include_directories(npp_headers INTERFACE ${npp_build}/include)
target_compile_definitions(npp_headers INTERFACE PIXACT_NPP_WITHOUT_CUDA_HEADERS)

# An archive, so that each shim takes only the adapters that it calls.
file(GLOB adapter_sources CONFIGURE_DEPENDS adapters/*.cpp support/*.cpp)
add_library(npp_adapters STATIC ${adapter_sources})
target_include_directories(npp_adapters PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(npp_adapters PUBLIC npp_headers pixact)

foreach(library IN LISTS npp_libraries)
  list(TRANSFORM ${library}_sources PREPEND ${npp_build}/generated/ OUTPUT_VARIABLE sources)
  set(version_script ${npp_build}/generated/${library}.map)
  add_library(${library} SHARED ${sources})
  set_target_properties(${library} PROPERTIES
    VERSION ${npp_version}
    SOVERSION ${npp_major_version}
    LIBRARY_OUTPUT_DIRECTORY ${npp_build}/lib
    # libpixact, as installed and as built. CMake's own path for a build has empty entries, which
    # would send the loader to the working directory.
    INSTALL_RPATH "$ORIGIN;$ORIGIN/../../..;$ORIGIN/../../lib"
    BUILD_WITH_INSTALL_RPATH ON
    CXX_VISIBILITY_PRESET default  # The version script chooses what is exported.
    LINK_DEPENDS ${version_script})
  target_link_options(${library} PRIVATE LINKER:--version-script=${version_script})
  target_link_libraries(${library} PRIVATE npp_adapters INTERFACE npp_headers)
  # libnppc alone holds the current stream, which makes it one for the process.
  if(NOT library STREQUAL nppc)
    target_link_libraries(${library} PUBLIC nppc)
  endif()
endforeach()
add_custom_target(npp DEPENDS ${npp_libraries})
set(npp_libraries ${npp_libraries} PARENT_SCOPE)

# A folder of their own keeps them from shadowing NVIDIA's by accident.
install(TARGETS ${npp_libraries} LIBRARY DESTINATION ${npp_install}/lib)
install(DIRECTORY ${npp_build}/include DESTINATION ${npp_install})
