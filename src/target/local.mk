libcyccnt_a_SOURCES += src/target/target.c src/target/target.h src/target/registers.h src/target/counter.c
libcyccnt_a_SOURCES += src/target/claims.c src/target/journal.c src/target/journal.h
libcyccnt_a_SOURCES += src/target/chips.c src/target/chips.h src/target/control.c src/target/control.h
libcyccnt_a_SOURCES += src/target/comparators.c src/target/comparators.h
libcyccnt_a_SOURCES += src/target/access.c src/target/freeze.c src/target/sleep.c
libcyccnt_a_SOURCES += src/target/swo.c src/target/swo.h
