/* SPDX-License-Identifier: GPL-2.0-or-later */
#ifndef CYC_PROBE_STLINK_LINK_H
#define CYC_PROBE_STLINK_LINK_H

/* Shared by the files of the ST-Link back end. ST publishes no protocol. This uses what OpenOCD, pyOCD and
 * probe-rs use, and relies on nothing that they leave open. */

#include "probe/adi/adi.h"
#include "probe/stlink/stlink.h"

#define CYC_STLINK_COMMAND_BYTES 16
#define CYC_STLINK_DEBUG 0xf2 /* the first byte of most commands */
#define CYC_STLINK_OK 0x80
#define CYC_STLINK_MAX_WORDS 1536U
#define CYC_STLINK_V2_ITEMS 64U
#define CYC_STLINK_V3_ITEMS 1227U
#define CYC_STLINK_MAX_TRACE 16384U
#define CYC_STLINK_TIMEOUT_MS 3000
#define CYC_STLINK_ATTEMPTS 8
#define CYC_STLINK_UPDATE "update its firmware with ST's STLinkUpgrade or STM32CubeProgrammer"

enum cyc_stlink_feature {
	CYC_STLINK_HAS_SWO, /* and a voltmeter */
	CYC_STLINK_HAS_LONG_STATUS,
	CYC_STLINK_HAS_CLOCK,
	CYC_STLINK_HAS_REGISTERS, /* those of the debug port and the access ports */
	CYC_STLINK_OPENS_PORTS,
	CYC_STLINK_HAS_LISTS, /* and reads of one address, and a port and a CSW for each transfer */
};

/* How many reads it takes until a wait is met, after the writes whose hash is the key. */
struct cyc_stlink_delay {
	uint32_t key;
	size_t reads;
};

struct cyc_stlink {
	struct cyc_adi adi;
	struct cyc_stlink_pipe *pipe;
	bool out_of_step; /* an answer may be waiting that belongs to no command of ours */
	uint64_t round_trip_ns;

	uint8_t major, firmware; /* 2 and 45 for V2J45 */
	bool lists_lose_csw;     /* so they are not used */
	bool in_debug_mode;
	uint32_t select; /* the probe owns the real one, and is told the port and bank each time */
	bool has_open_port;
	uint8_t open_port;
	bool has_csw;   /* the core's port holds adi.csw */
	bool has_cache; /* the core may keep variables in a data cache */

	bool stalls;      /* the target has kept answering WAIT */
	size_t max_words; /* in one transfer; fewer while the target answers WAIT */
	/* Bits that a read has cleared in the target, and that no caller has been given: of each
	 * DWT_FUNCTION, and of DHCSR. */
	uint32_t unreported[17];
	struct cyc_stlink_delay delays[31];

	uint32_t trace_baud; /* 0 unless it captures SWO */
	bool trace_lost;
	bool trace_is_empty; /* nothing waits at the endpoint */
	size_t trace_at, trace_size;
	uint8_t trace[CYC_STLINK_MAX_TRACE];
};

/* command.c */

bool cyc_stlink_has(const struct cyc_stlink *stlink, enum cyc_stlink_feature feature);
int cyc_stlink_fail_garbled(struct cyc_stlink *stlink, const char *what, struct cyc_error *err);

/* Throws away what waits at one of the two IN endpoints. */
int cyc_stlink_drain(struct cyc_stlink *stlink, bool trace, struct cyc_error *err);

/* Succeeds only if the whole answer came. */
int cyc_stlink_exchange(struct cyc_stlink *stlink, struct cyc_stlink_exchange *exchange,
			struct cyc_error *err);

/* A command of CYC_STLINK_COMMAND_BYTES and its answer. The first sends it once; the second repeats it while
 * the answer is garbled. */
int cyc_stlink_send(struct cyc_stlink *stlink, const uint8_t *command, uint8_t *answer, size_t size,
		    struct cyc_error *err);
int cyc_stlink_ask(struct cyc_stlink *stlink, const uint8_t *command, uint8_t *answer, size_t size,
		   struct cyc_error *err);

/* Returns 0 for a good status byte, and explains any other. access is what was being done, or NULL. */
int cyc_stlink_check(uint32_t code, const struct cyc_access *access, struct cyc_error *err);

/* port.c */

extern const struct cyc_wire_ops cyc_stlink_wire;
void cyc_stlink_leave_debug(struct cyc_stlink *stlink);

/* After a failure with status: makes the port usable again, as far as it answers. */
void cyc_stlink_recover(struct cyc_stlink *stlink, int status);

/* Makes the core's port ready for the functions of memory.c. */
int cyc_stlink_prepare_port(struct cyc_stlink *stlink, struct cyc_error *err);

/* memory.c */

/* Reads and writes of words that the probe runs in one go. It can neither wait nor stop early. */
struct cyc_stlink_list {
	size_t count;
	uint8_t kinds[CYC_STLINK_V3_ITEMS];
	uint32_t words[CYC_STLINK_V3_ITEMS]; /* the operands, and afterwards the results */
	size_t failed;                       /* the first item that did */
	uint32_t failure;                    /* its status, or CYC_STLINK_OK */
};

void cyc_stlink_list_begin(const struct cyc_stlink *stlink, struct cyc_stlink_list *list);
void cyc_stlink_list_read(struct cyc_stlink_list *list, uint32_t address);
void cyc_stlink_list_write(struct cyc_stlink_list *list, uint32_t address, uint32_t value);

/* A failed item is no failure here. The items after it may have run or not, whatever their status says. */
int cyc_stlink_list_run(struct cyc_stlink *stlink, struct cyc_stlink_list *list, struct cyc_error *err);

/* One access without a list; a wait is read once. may_repeat: a read may be made again after WAIT. */
int cyc_stlink_access(struct cyc_stlink *stlink, const struct cyc_access *access, bool may_repeat,
		      uint32_t *values, struct cyc_error *err);

/* Sets lists_lose_csw if a list does not keep the upper bits of the port's CSW, which make a read cacheable.
 */
void cyc_stlink_check_lists(struct cyc_stlink *stlink);

/* batch.c */
void cyc_stlink_submit(struct cyc_link *link, struct cyc_batch *batch);

/* swo.c */
int cyc_stlink_swo_start(struct cyc_link *link, uint32_t baud, uint32_t trace_hz, uint32_t *actual_baud,
			 struct cyc_error *err);
int cyc_stlink_swo_read(struct cyc_link *link, uint8_t *bytes, size_t capacity, size_t *size, bool *lost,
			struct cyc_error *err);
void cyc_stlink_swo_stop(struct cyc_link *link);

/* These two leave trace_baud as it is. */
int cyc_stlink_swo_pause(struct cyc_stlink *stlink, struct cyc_error *err);
int cyc_stlink_swo_resume(struct cyc_stlink *stlink, struct cyc_error *err);

#endif
