add_executable(stress_tests jobs.cpp memory_test.cpp threads_test.cpp)
target_link_libraries(stress_tests PRIVATE pixact::io pixact_examples GTest::gtest_main)
target_compile_options(stress_tests PRIVATE -O1)  # Builds faster.
if(PIXACT_NPP)
  target_sources(stress_tests PRIVATE npp_memory_test.cpp)
  target_link_libraries(stress_tests PRIVATE nppig nppisu)
endif()
add_test(NAME stress_tests COMMAND stress_tests)
