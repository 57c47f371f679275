/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_OPENOCD_LINK_H
#define CYC_PROBE_OPENOCD_LINK_H

/* Shared by the files of the OpenOCD back end. */

#include "probe/openocd/histogram.h"
#include "probe/openocd/openocd.h"

#include <sys/types.h>

/* child.c: a private OpenOCD. It ends when the thread that started it does, however that ends. */

struct cyc_openocd_child {
	pid_t pid;      /* 0 if there is none */
	int input;      /* takes our commands */
	int output;     /* -1 once it has closed */
	char log[4096]; /* the end of what it has printed */
	size_t log_size;
};

/* setup is our own Tcl, or NULL, and runs before the options' files. It opens no port: the answers come
 * through *answers, a socket for the caller to close. */
int cyc_openocd_child_start(struct cyc_openocd_child *child, const char *setup,
			    const struct cyc_probe_options *options, int *answers, struct cyc_error *err);
/* Takes what it has printed, so that it never blocks on its output. */
void cyc_openocd_child_listen(struct cyc_openocd_child *child);
/* Sets err to why it gave no first answer. */
int cyc_openocd_child_fail_start(struct cyc_openocd_child *child, struct cyc_error *err);
/* Appends its last complaints to err. */
void cyc_openocd_child_explain(struct cyc_openocd_child *child, struct cyc_error *err);
/* A hung one is not asked first. */
void cyc_openocd_child_stop(struct cyc_openocd_child *child, bool hung);

/* rpc.c: OpenOCD's Tcl server. */

#define CYC_OPENOCD_MAX_MESSAGE 131072
#define CYC_OPENOCD_TRACE_BYTES 262144

struct cyc_openocd_rpc {
	int socket;    /* -1 until connected */
	char peer[80]; /* "127.0.0.1:6666" */
	struct cyc_openocd_child child;
	bool lost; /* nothing that comes now can be matched with its command */

	char input[CYC_OPENOCD_MAX_MESSAGE];
	size_t input_size;
	size_t input_taken;

	/* SWO bytes, which come unasked. */
	uint8_t trace[CYC_OPENOCD_TRACE_BYTES];
	size_t trace_size;
	bool trace_lost;
};

struct cyc_openocd_address {
	char host[128];
	uint16_t port;
};

/* From "", "PORT", "HOST", "HOST:PORT" or "[IPV6]:PORT". */
int cyc_openocd_parse_address(const char *text, struct cyc_openocd_address *address, struct cyc_error *err);
int cyc_openocd_connect(struct cyc_openocd_rpc *rpc, const struct cyc_openocd_address *address,
			struct cyc_error *err);

/* Runs a script, whose braces balance, in a scope of its own. *result is valid until the next call. A Tcl
 * error is CYC_UNSUPPORTED; a dead or silent OpenOCD is CYC_NO_PROBE, from then on. */
int cyc_openocd_call(struct cyc_openocd_rpc *rpc, const char *script, uint64_t timeout_ns, char **result,
		     struct cyc_error *err);
/* Takes the SWO bytes that have come. */
int cyc_openocd_listen(struct cyc_openocd_rpc *rpc, struct cyc_error *err);

/* batch.c: a batch as one call of the procedure that cyc_openocd_batch_proc defines. */

#define CYC_OPENOCD_MAX_SCRIPT (64 + 48 * CYC_BATCH_MAX_ACCESSES)

extern const char cyc_openocd_batch_proc[];

/* A wait reads its word up to `polls` times. script has room for CYC_OPENOCD_MAX_SCRIPT. */
void cyc_openocd_batch_script(const struct cyc_batch *batch, uint32_t polls, char *script);
/* Fills in the batch's outcome. */
int cyc_openocd_batch_take(struct cyc_batch *batch, const char *result, struct cyc_error *err);

/* openocd.c */

#define CYC_OPENOCD_TIMEOUT_NS (5 * CYC_NS_PER_S)

struct cyc_openocd_profile {
	bool has_file, begun, has_long_blocks;
	bool is_remote; /* OpenOCD cannot reach the file */
	int file;
	char path[48];  /* of the file, for OpenOCD */
	bool marked;    /* DCRDR holds our mark */
	bool unchecked; /* `profile` has run since the mark was last read */
	uint64_t block_ns;
	struct cyc_histogram histogram;
};

struct cyc_openocd {
	struct cyc_link link;
	struct cyc_openocd_rpc rpc;
	uint64_t access_ns; /* what one read takes */
	bool joined;        /* OpenOCD's polling is off for us */
	bool traces;
	struct cyc_openocd_profile profile;
};

/* profile.c */
int cyc_openocd_sample(struct cyc_link *link, bool last, struct cyc_pc_samples *samples,
		       struct cyc_error *err);
void cyc_openocd_profile_end(struct cyc_openocd *openocd);
/* After a batch: gives its read of DHCSR the sign of a reset that `profile` has taken. */
int cyc_openocd_profile_mend_status(struct cyc_openocd *openocd, struct cyc_batch *batch,
				    struct cyc_error *err);

/* swo.c */
int cyc_openocd_swo_start(struct cyc_link *link, uint32_t baud, uint32_t trace_hz, uint32_t *actual_baud,
			  struct cyc_error *err);
int cyc_openocd_swo_read(struct cyc_link *link, uint8_t *bytes, size_t capacity, size_t *size, bool *lost,
			 struct cyc_error *err);
void cyc_openocd_swo_stop(struct cyc_link *link);

#endif
