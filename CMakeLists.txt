# The checked builds: the core's tests under a sanitizer, and the compile commands for clang-tidy.
# Installs use binding.gyp, with the same translation units. The core and its tests need no Node.
cmake_minimum_required(VERSION 3.19)
project(tsgn CXX)

set(TSGN_SANITIZER "" CACHE STRING "A value for -fsanitize, such as address,undefined or thread")
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
# Parsing the standard headers takes most of the time, so the units are merged further.
set(CMAKE_UNITY_BUILD ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 6)

# Clang finds a deprecated call inside libstdc++ 12's own stable_sort.
add_compile_options(-Wall -Wextra -Werror -Wno-error=deprecated-declarations -ffp-contract=off)
if(TSGN_SANITIZER)
  # The library's assertions check the bounds of arena arrays, which a sanitizer cannot see.
  add_compile_options(-fsanitize=${TSGN_SANITIZER} -fno-sanitize-recover=all -g1 -D_GLIBCXX_ASSERTIONS)
  # Clang's -Og is -O1, which takes twice as long to compile.
  add_compile_options($<IF:$<CXX_COMPILER_ID:GNU>,-Og,-O0>)
  add_link_options(-fsanitize=${TSGN_SANITIZER})
endif()

find_package(Threads REQUIRED)
file(GLOB core_units CONFIGURE_DEPENDS native/units/*.cc)
list(FILTER core_units EXCLUDE REGEX "/binding\\.cc$")
add_library(core STATIC ${core_units})
target_include_directories(core PUBLIC native/core)
target_link_libraries(core PUBLIC Threads::Threads)

file(GLOB test_sources CONFIGURE_DEPENDS native/test/*.cc)
add_executable(core_tests ${test_sources})
set_target_properties(core_tests PROPERTIES UNITY_BUILD_BATCH_SIZE 0)
target_link_libraries(core_tests PRIVATE core)

# scripts/fuzz.ts links it with libFuzzer. Here it is for clang-tidy.
add_library(fuzz_cells OBJECT EXCLUDE_FROM_ALL native/fuzz/cells.cc)
target_link_libraries(fuzz_cells PRIVATE core)

# test/cuda-mock.test.ts compiles it. Here it is for clang-tidy.
file(GLOB mock_sources CONFIGURE_DEPENDS native/mock/*.cc)
add_library(mock_cuda OBJECT EXCLUDE_FROM_ALL ${mock_sources})

if(CMAKE_JS_VERSION)
  add_library(tsgn MODULE native/units/binding.cc ${CMAKE_JS_SRC})
  set_target_properties(tsgn PROPERTIES PREFIX "" SUFFIX ".node")
  target_include_directories(tsgn SYSTEM PRIVATE ${CMAKE_JS_INC})
  target_compile_definitions(tsgn PRIVATE NAPI_VERSION=8 NAPI_CPP_EXCEPTIONS)
  target_link_libraries(tsgn PRIVATE core ${CMAKE_JS_LIB})
endif()
