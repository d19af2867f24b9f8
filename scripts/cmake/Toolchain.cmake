# Compiler settings common to every Heddle target.
set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_VISIBILITY_INLINES_HIDDEN ON)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/bin)
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR}/lib)
# libheddle looks for its presets in ../share, so it cannot lie in a multiarch folder.
set(CMAKE_INSTALL_LIBDIR lib)

find_program(HEDDLE_CCACHE ccache)
if(HEDDLE_CCACHE AND NOT CMAKE_CXX_COMPILER_LAUNCHER)
    set(CMAKE_CXX_COMPILER_LAUNCHER ${HEDDLE_CCACHE})
endif()

include(CheckLinkerFlag)
check_linker_flag(CXX -fuse-ld=mold HEDDLE_HAVE_MOLD)
if(HEDDLE_HAVE_MOLD)
    add_link_options(-fuse-ld=mold)
endif()

add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers
                    $<$<BOOL:${HEDDLE_WERROR}>:-Werror>)
# SystemC 3 deprecates SC_HAS_PROCESS, which 2.3 needs.
add_compile_definitions(SC_ALLOW_DEPRECATED_IEEE_API)
# A simulated multiply and add must round twice unless the program fuses them.
add_compile_options(-ffp-contract=off -fno-semantic-interposition)
# Every x86-64 processor since 2008 counts bits; without this each count is a library call.
if(CMAKE_SYSTEM_PROCESSOR STREQUAL x86_64)
    add_compile_options(-mpopcnt)
endif()
if(CMAKE_CXX_COMPILER_ID STREQUAL GNU)
    # GCC 12 warns falsely inside std::string's operator+ (GCC bug 105329).
    add_compile_options(-Wno-restrict)
    # It builds 5 to 9% faster, in a quarter more memory, if it collects no garbage until it has 1 GiB.
    add_compile_options(--param=ggc-min-heapsize=1048576)
    # In a unity build a source file looks like a header, whose types may not have internal linkage.
    add_compile_options($<$<BOOL:${HEDDLE_UNITY}>:-Wno-subobject-linkage>)
endif()

# A project that fetches Heddle and chooses no build type still wants a fast simulator.
if(NOT CMAKE_BUILD_TYPE)
    add_compile_options(-O2 -DNDEBUG)
endif()

if(HEDDLE_SANITIZE)
    set(sanitizer_flags -fsanitize=address,undefined -fno-sanitize-recover=all)
    add_compile_options(${sanitizer_flags} -g1 -fno-omit-frame-pointer)
    add_link_options(${sanitizer_flags})
endif()
