cdef extern from *:
    """
    #if defined(__x86_64__) && defined(__GLIBC__) && defined(__GNUC__) && !defined(__clang__)
    #define CLONED __attribute__((target_clones("avx512f", "avx2", "default")))
    #else
    #define CLONED
    #endif
    """
    # The return type of a function that is built for several CPUs and chosen when it is loaded.
    # It suits loops that the compiler vectorises. CMakeLists.txt says why folding cannot use it.
    ctypedef void cloned "CLONED void"
