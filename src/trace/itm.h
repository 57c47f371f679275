/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ITM and DWT packet protocol (Armv7-M Architecture Reference Manual, appendix D4): bytes in, packets
 * out, in constant memory. For bytes that may be TPIU-framed, use trace/swo.h, which wraps this.
 *
 *	struct cyc_itm itm = { .handler = on_packet, .context = job };
 *	cyc_itm_feed(&itm, bytes, size);	as often as bytes come, cut anywhere
 *	cyc_itm_finish(&itm);
 *
 * The protocol has no checksum. Losses show in three ways:
 *  - CYC_ITM_OVERFLOW: the chip dropped whole packets, and says so.
 *  - CYC_ITM_DAMAGE: bytes made no sense. The decoder goes on with the next byte, and falls into step within
 *    a few packets, or at the latest at a sync. The packets on both sides of damage are marked suspect.
 *  - Not at all, if whole packets vanish between chip and host. Only their meaning can show that (an exit
 *    without an entry), or the probe's own overrun flag: pass that on with cyc_itm_lose().
 * After any of them, forget what is open and distrust the time until the next exact timestamp. */
#ifndef CYC_TRACE_ITM_H
#define CYC_TRACE_ITM_H

#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>

/* With the fields of struct cyc_itm_packet that each kind fills. */
enum cyc_itm_kind {
	CYC_ITM_SYNC,
	CYC_ITM_OVERFLOW,
	CYC_ITM_DAMAGE,      /* value: how many bytes were thrown away, or 0 if unknown */
	CYC_ITM_TIMESTAMP,   /* value: the raw delta, see cyc_itm_ticks(); source: enum cyc_itm_delay */
	CYC_ITM_GLOBAL_LOW,  /* value: the low 7 * size bits of a global timestamp, flags included */
	CYC_ITM_GLOBAL_HIGH, /* value: its bits from 26 up */
	CYC_ITM_EXTENSION,   /* value; the decoder itself applies a stimulus page */
	CYC_ITM_STIMULUS,    /* source: the port; value, size */
	CYC_ITM_COUNTER,     /* value: a bit for each counter that wrapped: CPI, EXC, SLEEP, LSU, FOLD, CYC */
	CYC_ITM_EXCEPTION,   /* value: its number, 0 for thread mode; source: enum cyc_itm_action */
	CYC_ITM_PC_SAMPLE,   /* value: the PC */
	CYC_ITM_SLEEP_SAMPLE,  /* a PC sample while the core slept */
	CYC_ITM_HIDDEN_SAMPLE, /* a PC sample where trace is prohibited (Armv8-M) */
	CYC_ITM_PMU_OVERFLOW,  /* value: a bit for each counter */
	CYC_ITM_MATCH,         /* source: the comparator (Armv8-M) */
	CYC_ITM_DATA_PC,       /* source: the comparator; value: the low size bytes of the PC */
	CYC_ITM_DATA_ADDRESS,  /* source: the comparator; value: the low size bytes of the address */
	CYC_ITM_DATA_READ,     /* source: the comparator; value, size */
	CYC_ITM_DATA_WRITE,    /* source: the comparator; value, size */
	CYC_ITM_KIND_COUNT,
};

/* A tail chain shows as an exit and an entry, with no return between. */
enum cyc_itm_action {
	CYC_ITM_ENTER = 1,
	CYC_ITM_EXIT = 2,
	CYC_ITM_RETURN_TO = 3,
};

/* Bits. With any of them, the packets before the timestamp happened earlier than it says. */
enum cyc_itm_delay {
	CYC_ITM_EXACT = 0,
	CYC_ITM_TIMESTAMP_DELAYED = 1,
	CYC_ITM_PACKET_DELAYED = 2,
};

struct cyc_itm_packet {
	enum cyc_itm_kind kind;
	uint8_t header;
	uint8_t size; /* of the payload, in bytes */
	uint8_t source;
	bool suspect; /* next to damage, so it may be made of other packets' bytes: give no figure from it */
	uint64_t value;
	uint64_t offset; /* of its first byte among those fed */
};

/* The time from the previous timestamp. A timestamp follows the packets that it dates. Cortex-M4 and M7
 * silicon sends one less than the cycles, at prescaler 1; other cores and prescalers are unconfirmed. */
static inline uint64_t cyc_itm_ticks(const struct cyc_itm_packet *timestamp)
{
	return timestamp->value + 1;
}

typedef void cyc_itm_handler(void *context, const struct cyc_itm_packet *packet);

struct cyc_itm_counts {
	uint64_t bytes;
	uint64_t damaged_bytes;
	uint64_t trusted_bytes; /* in packets that are not suspect, syncs aside */
	uint64_t damages;
	uint64_t overflows;
	uint64_t syncs;
};

/* How many packets on each side of damage are suspect. So many are held back, in case damage follows. */
#define CYC_ITM_SUSPECT_PACKETS 4

/* Zero-initialise it and set the first two. It owns nothing. */
struct cyc_itm {
	cyc_itm_handler *handler; /* may be NULL */
	void *context;
	struct cyc_itm_counts counts;

	/* The rest is private. */
	struct cyc_itm_packet open;
	uint8_t wanted; /* the most payload bytes that open can have; 0 between packets */
	uint8_t page;
	uint8_t distrust;     /* packets still to be marked after damage */
	uint64_t zeros;       /* in a row, payloads included */
	uint64_t loose_zeros; /* those of them that stand where a header should */
	uint64_t junk;        /* bytes not yet reported as damage */
	struct cyc_itm_packet held[CYC_ITM_SUSPECT_PACKETS];
	uint8_t first_held, held_count;
};

void cyc_itm_feed(struct cyc_itm *itm, const uint8_t *bytes, size_t size);

/* Hands over the packets that are held back. Call it when a live link falls idle; feeding may go on. */
void cyc_itm_flush(struct cyc_itm *itm);

/* Tells the decoder that bytes were lost here. It reports damage and starts afresh. */
void cyc_itm_lose(struct cyc_itm *itm);

/* The end of the stream. A last packet that is cut off is damage, but casts no doubt on those before it. */
void cyc_itm_finish(struct cyc_itm *itm);

/* Whether the bytes so far are no ITM stream at all: the wrong baud rate or framing, a floating pin, or
 * some other file. It needs some dozens of bytes to tell, and is false for none. */
bool cyc_itm_is_garbage(const struct cyc_itm *itm);

#endif
