# Cargo builds each library as an archive, and the C linker turns it into a shared library: that is
# what gives sonames, symbol versions, and two versions of cuBLAS from one build.
cmake_minimum_required(VERSION 3.24)
project(cuda_simulator C)

set(SIM_RUST_TARGET "" CACHE STRING "The Rust target of a cross build")
set(SIM_LIBRARY_DIR "${CMAKE_BINARY_DIR}/sim/lib" CACHE INTERNAL "Where the simulator's libraries are")
find_program(SIM_CARGO cargo HINTS "$ENV{HOME}/.cargo/bin" REQUIRED NO_CMAKE_FIND_ROOT_PATH)

cmake_path(GET CMAKE_CURRENT_SOURCE_DIR PARENT_PATH workspace)
set(target_dir "$ENV{CARGO_TARGET_DIR}")
if(NOT target_dir)
  set(target_dir target)
endif()
cmake_path(ABSOLUTE_PATH target_dir BASE_DIRECTORY "${workspace}")
set(SIM_TARGET_DIR "${target_dir}" CACHE INTERNAL "Where cargo builds")
cmake_path(APPEND target_dir ${SIM_RUST_TARGET} release OUTPUT_VARIABLE archive_dir)

if(SIM_RUST_TARGET)
  list(APPEND cargo_args --target ${SIM_RUST_TARGET})
endif()
foreach(crate driver runtime cublas cublaslt cufft)
  list(APPEND cargo_args -p sim-${crate})
  list(APPEND archives "${archive_dir}/libsim_${crate}.a")
endforeach()
set(static_runtime "${SIM_LIBRARY_DIR}/libcudart_static.a")
file(MAKE_DIRECTORY "${SIM_LIBRARY_DIR}")
add_custom_target(sim_archives
  COMMAND "${SIM_CARGO}" build --quiet --release --target-dir "${target_dir}" ${cargo_args}
  COMMAND "${CMAKE_COMMAND}" -E copy_if_different "${archive_dir}/libsim_runtime.a" "${static_runtime}"
  BYPRODUCTS ${archives} "${static_runtime}"
  WORKING_DIRECTORY "${workspace}"
  VERBATIM)

if(WIN32)
  set(rust_system_libraries ntdll userenv ws2_32 dbghelp)
else()
  set(rust_system_libraries pthread dl m)
endif()

# Links CRATE into lib<NAME>.so.<MAJOR>, or into DLL, exporting the EXPORT patterns less those in HIDE.
function(sim_library target)
  cmake_parse_arguments(PARSE_ARGV 1 arg "UNVERSIONED" "CRATE;NAME;MAJOR;MINOR;DLL;FOLDER" "EXPORT;HIDE")
  set(symbol_version "lib${arg_NAME}.so.${arg_MAJOR}")
  if(arg_UNVERSIONED OR WIN32)
    set(symbol_version "")
  endif()
  list(APPEND arg_HIDE "*")
  set(stem "${CMAKE_CURRENT_BINARY_DIR}/${target}")
  file(CONFIGURE OUTPUT "${stem}.map" CONTENT "${symbol_version} { global: ${arg_EXPORT}; local: ${arg_HIDE}; };\n")
  file(CONFIGURE OUTPUT "${stem}.c" CONTENT "const int SIM_VERSION[3] = {${arg_MAJOR}, ${arg_MINOR}, 0};\n")

  add_library(${target} SHARED "${stem}.c")
  add_dependencies(${target} sim_archives)
  target_include_directories(${target} INTERFACE "${CMAKE_CURRENT_SOURCE_DIR}/include")
  target_link_libraries(${target} PRIVATE
    "$<LINK_LIBRARY:WHOLE_ARCHIVE,${archive_dir}/libsim_${arg_CRATE}.a>" ${rust_system_libraries})
  target_link_options(${target} PRIVATE "LINKER:--version-script=${stem}.map,--gc-sections,--strip-debug")
  set(folder "${SIM_LIBRARY_DIR}/${arg_FOLDER}")
  set_target_properties(${target} PROPERTIES LINK_DEPENDS "${stem}.map"
    LIBRARY_OUTPUT_DIRECTORY "${folder}" RUNTIME_OUTPUT_DIRECTORY "${folder}" ARCHIVE_OUTPUT_DIRECTORY "${folder}")
  if(WIN32)
    target_link_options(${target} PRIVATE "LINKER:--export-all-symbols")
    set_target_properties(${target} PROPERTIES PREFIX "" OUTPUT_NAME ${arg_DLL})
  else()
    # -Bsymbolic: like NVIDIA's, a library calls and hands out its own functions, never interposed ones.
    target_link_options(${target} PRIVATE "LINKER:-Bsymbolic,--no-as-needed,--enable-new-dtags")
    set_target_properties(${target} PROPERTIES OUTPUT_NAME ${arg_NAME} SUFFIX ".so.${arg_MAJOR}"
      BUILD_WITH_INSTALL_RPATH ON INSTALL_RPATH "$ORIGIN")
  endif()
endfunction()

if(WIN32)
  # A program must import nothing from a DLL that NVIDIA's lacks, so the extensions get their own.
  sim_library(sim_extensions CRATE runtime MAJOR 1 MINOR 0 DLL simulator EXPORT "sim[A-Z]*")
else()
  set(extensions "sim[A-Z]*")
endif()
sim_library(sim_cuda CRATE driver NAME cuda MAJOR 1 MINOR 0 DLL nvcuda EXPORT "cu[A-Z]*" ${extensions} UNVERSIONED)
sim_library(sim_cudart CRATE runtime NAME cudart MAJOR 13 MINOR 0 DLL cudart64_13
  EXPORT "cuda*" "__cuda*" ${extensions})
target_link_libraries(sim_cudart INTERFACE $<TARGET_NAME_IF_EXISTS:sim_extensions>)
sim_library(sim_cufft CRATE cufft NAME cufft MAJOR 12 MINOR 0 DLL cufft64_12 EXPORT "cufft*")
sim_library(sim_cublas13 CRATE cublas NAME cublas MAJOR 13 MINOR 1 DLL cublas64_13 EXPORT "cublas*")
sim_library(sim_cublas12 CRATE cublas NAME cublas MAJOR 12 MINOR 8 DLL cublas64_12 EXPORT "cublas*"
  HIDE cublasSetEmulationStrategy cublasGetEmulationStrategy)
sim_library(sim_cublasLt13 CRATE cublaslt NAME cublasLt MAJOR 13 MINOR 1 DLL cublasLt64_13 EXPORT "cublasLt*")
sim_library(sim_cublasLt12 CRATE cublaslt NAME cublasLt MAJOR 12 MINOR 8 DLL cublasLt64_12 EXPORT "cublasLt*")
sim_library(sim_cublasLt_mismatched CRATE cublaslt NAME cublasLt MAJOR 13 MINOR 0 DLL cublasLt64_13
  EXPORT "cublasLt*" FOLDER mismatched)
if(WIN32)
  # An import is kept only if something uses it.
  target_link_options(sim_cublas13 PRIVATE "LINKER:--undefined=cublasLtGetProperty")
  # A DLL that is loaded by its path finds the cublasLt beside it.
  add_custom_command(TARGET sim_cublas13 POST_BUILD
    COMMAND "${CMAKE_COMMAND}" -E copy $<TARGET_FILE:sim_cublas13> "${SIM_LIBRARY_DIR}/mismatched/")
endif()
target_link_libraries(sim_cublas13 PRIVATE sim_cublasLt13)
target_link_libraries(sim_cublas12 PRIVATE sim_cublasLt12)
target_compile_definitions(sim_cublas12 INTERFACE CUBLAS_VER_MAJOR=12)

add_library(sim_cudart_static INTERFACE)
target_include_directories(sim_cudart_static INTERFACE include)
target_link_libraries(sim_cudart_static INTERFACE "${static_runtime}" ${rust_system_libraries})
# The symbols of NVIDIA's static runtime are hidden, so that nothing can interpose them.
target_link_options(sim_cudart_static INTERFACE "LINKER:--exclude-libs,libcudart_static.a,--gc-sections")
if(NOT WIN32)
  target_link_options(sim_cudart_static INTERFACE "LINKER:-rpath,${SIM_LIBRARY_DIR}")
endif()

# These load the driver at run time.
foreach(client sim_cudart sim_cudart_static sim_cufft sim_cublas13 sim_cublas12)
  add_dependencies(${client} sim_cuda)
endforeach()

add_library(CUDA::cuda_driver ALIAS sim_cuda)
add_library(CUDA::cudart ALIAS sim_cudart)
add_library(CUDA::cudart_static ALIAS sim_cudart_static)
add_library(CUDA::cublas ALIAS sim_cublas13)
add_library(CUDA::cublasLt ALIAS sim_cublasLt13)
add_library(CUDA::cufft ALIAS sim_cufft)
add_library(Sim::cublas12 ALIAS sim_cublas12)
