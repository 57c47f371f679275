libcyccnt_a_SOURCES += src/firmware/core_clock.c src/firmware/core_clock.h
libcyccnt_a_SOURCES += src/firmware/machine.c src/firmware/machine.h
libcyccnt_a_SOURCES += src/firmware/rate.c src/firmware/rate.h
libcyccnt_a_SOURCES += src/firmware/sampler.c src/firmware/sampler.h
libcyccnt_a_SOURCES += src/firmware/vectors.c src/firmware/vectors.h
libcyccnt_a_SOURCES += src/firmware/verify.c src/firmware/verify.h
