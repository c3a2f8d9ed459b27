find_package(GTest REQUIRED)

# Tests hold no hot loops, and optimising GoogleTest's macros doubles their build time.
add_library(ensift_test_main STATIC support/main.cpp)
target_include_directories(ensift_test_main PUBLIC ${CMAKE_CURRENT_SOURCE_DIR})
target_compile_options(ensift_test_main PUBLIC -O0)
target_link_libraries(ensift_test_main PUBLIC ensift_parallel ensift_warnings GTest::gtest)

set(test_environment
  OMPI_ALLOW_RUN_AS_ROOT=1 OMPI_ALLOW_RUN_AS_ROOT_CONFIRM=1 OMPI_MCA_rmaps_base_oversubscribe=1
  OMPI_MCA_odls_base_sigkill_timeout=0 OMPI_MCA_hwloc_base_binding_policy=none
  OMPI_MCA_mpi_yield_when_idle=1 OMPI_MCA_pml=ob1)

# Each module's tests form one program, which runs on 1, 2 and 3 ranks.
foreach(module core symbolic parallel io kalman regression models discovery tasks)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${module}/*.cpp)
  if(NOT sources)
    continue()
  endif()
  add_executable(test_${module} ${sources})
  target_include_directories(test_${module} PRIVATE ${PROJECT_SOURCE_DIR}/src/${module})
  target_link_libraries(test_${module} PRIVATE ensift_${module} ensift_test_main hwy::hwy)
  foreach(ranks 1 2 3)
    add_test(NAME ${module}.ranks${ranks}
      COMMAND ${MPIEXEC_EXECUTABLE} ${MPIEXEC_NUMPROC_FLAG} ${ranks} $<TARGET_FILE:test_${module}>)
    set_tests_properties(${module}.ranks${ranks}
      PROPERTIES ENVIRONMENT "${test_environment}" PROCESSORS ${ranks} TIMEOUT 600)
  endforeach()
endforeach()
