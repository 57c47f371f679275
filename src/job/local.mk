libcyccnt_a_SOURCES += src/job/whereabouts.c src/job/whereabouts.h
libcyccnt_a_SOURCES += src/job/job.c src/job/job.h
libcyccnt_a_SOURCES += src/job/ops.h
libcyccnt_a_SOURCES += src/job/request.c src/job/request.h
libcyccnt_a_SOURCES += src/job/request_json.c src/job/request_json.h
