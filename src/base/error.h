/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_BASE_ERROR_H
#define CYC_BASE_ERROR_H

/* Functions return 0 or one of these, and explain a failure in a struct cyc_error. */
enum cyc_status {
	CYC_OK = 0,
	CYC_INVALID = -1,     /* bad usage or input file */
	CYC_UNSUPPORTED = -2, /* the probe, core or build cannot do it */
	CYC_NO_PROBE = -3,    /* the probe is missing, held by someone else, or lost */
	CYC_NO_TARGET = -4,   /* the probe works, but the chip does not answer */
	CYC_FAULT = -5,       /* the chip refused one access; the link still works */
	CYC_BUSY = -6,        /* the chip kept answering WAIT; the link still works */
	CYC_GARBLED = -7,     /* the probe's answer made no sense */
	CYC_SYSTEM = -8,      /* the host failed: memory, a write to a file */
};

#define CYC_ERROR_MAX 2048

struct cyc_error {
	enum cyc_status status;
	char message[CYC_ERROR_MAX]; /* the cause and the next step; may span lines, no final newline */
};

#define CYC_PRINTF(format_index, first_argument) __attribute__((format(printf, format_index, first_argument)))

void cyc_error_set(struct cyc_error *err, enum cyc_status status, const char *format, ...) CYC_PRINTF(3, 4);
void cyc_error_append(struct cyc_error *err, const char *format, ...) CYC_PRINTF(2, 3);
void cyc_error_prefix(struct cyc_error *err, const char *format, ...) CYC_PRINTF(2, 3);

/* Fills err and yields status. A macro, so that the compiler and the analyser see the value. */
#define cyc_fail(err, status, ...) (cyc_error_set((err), (status), __VA_ARGS__), (int)(status))
#define cyc_fail_memory(err) cyc_fail((err), CYC_SYSTEM, "out of memory")

#endif
