# One libFuzzer program for each parser. Without ENSIFT_FUZZ the harnesses are only compiled, on request.
add_library(fuzz_main OBJECT EXCLUDE_FROM_ALL main.cpp)
target_link_libraries(fuzz_main PUBLIC ensift_parallel ensift_warnings)

function(ensift_fuzzer name module)
  add_library(fuzz_${name}_harness OBJECT EXCLUDE_FROM_ALL ${name}.cpp)
  target_link_libraries(fuzz_${name}_harness PUBLIC ensift_${module} ensift_warnings)
  if(ENSIFT_FUZZ)
    add_executable(fuzz_${name})
    target_link_libraries(fuzz_${name} PRIVATE fuzz_${name}_harness fuzz_main -fsanitize=fuzzer)
  endif()
endfunction()

ensift_fuzzer(formula symbolic)
ensift_fuzzer(table io)
ensift_fuzzer(idx io)
ensift_fuzzer(override io)
ensift_fuzzer(layers io)
# The rest of `models` would take far longer to build than this parser takes to fuzz.
target_sources(fuzz_layers_harness PRIVATE ${PROJECT_SOURCE_DIR}/src/models/network/architecture.cpp)
target_include_directories(fuzz_layers_harness PRIVATE ${PROJECT_SOURCE_DIR}/include)
