cmake_minimum_required(VERSION 3.18)
project(check_engine C)

find_package(engine REQUIRED)  # -DCMAKE_PREFIX_PATH names the folder that `tilec build` wrote
find_package(CUDAToolkit REQUIRED)  # for this program's own memory and streams; the library needs none

set(CMAKE_SKIP_BUILD_RPATH ON)  # the toolkit has only a stub of the driver
add_executable(check_engine main.c)
target_link_libraries(check_engine PRIVATE engine::static CUDA::cuda_driver)
