/* SPDX-License-Identifier: GPL-2.0-or-later */
#include "sim/board.h"

#include "base/bytes.h"

#define STIMULUS 0xe0000000U
#define TER 0xe0000e00U
#define TPR 0xe0000e40U
#define TCR 0xe0000e80U
#define LAR 0xe0000fb0U
#define LSR 0xe0000fb4U
#define SSPSR 0xe0040000U
#define CSPSR 0xe0040004U
#define ACPR 0xe0040010U
#define SPPR 0xe00400f0U
#define FFCR 0xe0040304U
#define DEVID 0xe0040fc8U

enum {
	ITMENA = 1,
	TSENA = 2,
	SYNCENA = 4,
	TXENA = 8,
	BUSY = 1 << 23
};
enum {
	MANCHESTER = 1,
	UART = 2
};

#define FORMATTER 2U
#define OVERFLOW 0x70
#define STAMP_PERIOD UINT64_C(2000000)

void sim_itm_clear(struct sim_board *board)
{
	board->itm = (struct sim_itm){ .locked = true, .cspsr = 1, .sppr = MANCHESTER, .ffcr = 0x102 };
}

static bool is_on(const struct sim_board *board, uint32_t tcr_bits)
{
	return (board->itm.tcr & (tcr_bits | ITMENA)) == (tcr_bits | ITMENA) &&
	       board->debug.demcr & SIM_TRCENA;
}

static double baud_of(const struct sim_board *board)
{
	const struct sim_config *config = &board->config;
	uint64_t hz = config->trace_clock_hz           ? config->trace_clock_hz
		      : board->chip->family == SIM_NRF ? 32000000
						       : config->clock_hz;

	return (double)hz / (board->itm.acpr + 1);
}

static double byte_ticks(const struct sim_board *board)
{
	return 10 * (double)board->config.clock_hz / baud_of(board);
}

static void drive_pin(struct sim_board *board, uint8_t byte)
{
	const struct sim_itm *itm = &board->itm;

	if (board->swo && (itm->sppr == MANCHESTER || itm->sppr == UART) && sim_peripherals_trace_pin(board))
		sim_swo_receive(board->swo, byte, (uint64_t)itm->drained, baud_of(board),
				itm->sppr == MANCHESTER);
}

/* A frame is the source's ID, the data, and padding under ID 0. */
static void send_frame(struct sim_board *board)
{
	struct sim_itm *itm = &board->itm;
	uint8_t frame[16] = { (uint8_t)((itm->tcr >> 16 & 0x7f) << 1 | 1) };
	unsigned end = 1 + itm->frame_size;

	for (unsigned at = 1; at < end; at++) {
		uint8_t byte = itm->frame[at - 1];

		if (at % 2) {
			frame[at] = byte;
		} else if (at + 1 == end && end < 15) {
			/* An ID stands only at an even place, so it comes one byte early, marked as delayed.
			 */
			frame[at] = 1;
			frame[at + 1] = byte;
			frame[15] |= (uint8_t)(1 << at / 2);
		} else {
			frame[at] = byte & 0xfe;
			frame[15] |= (uint8_t)((byte & 1) << at / 2);
		}
	}
	if (end % 2 == 0)
		frame[end] = 1;
	for (unsigned at = 0; at < sizeof(frame); at++)
		drive_pin(board, frame[at]);
	itm->frame_size = 0;
}

static void enqueue(struct sim_board *board, uint64_t tick, const uint8_t *bytes, unsigned count)
{
	struct sim_itm *itm = &board->itm;

	itm->drained = CYC_MAX(itm->drained, (double)tick);
	for (unsigned i = 0; i < count; i++) {
		itm->drained += byte_ticks(board);
		if (!(itm->ffcr & FORMATTER)) {
			drive_pin(board, bytes[i]);
			continue;
		}
		itm->frame[itm->frame_size++] = bytes[i];
		if (itm->frame_size == sizeof(itm->frame))
			send_frame(board);
	}
}

/* The first tick at which the FIFO has room for so many bytes. */
static uint64_t room_at(const struct sim_board *board, unsigned count)
{
	double tick = board->itm.drained - (double)(board->config.itm_fifo - count) * byte_ticks(board);

	return tick > 0 ? (uint64_t)tick : 0;
}

static unsigned prescaler_shift(const struct sim_itm *itm)
{
	return 2 * (itm->tcr >> 8 & 3);
}

static unsigned encode_stamp(const struct sim_board *board, uint64_t tick, bool delayed, uint8_t *bytes)
{
	unsigned shift = prescaler_shift(&board->itm), count = 1;
	uint64_t delta = (tick >> shift) - (board->itm.stamp_tick >> shift);

	/* Silicon reports one less than has passed. */
	delta -= delta && !board->config.exact_timestamps;
	delta += board->config.timestamp_error;
	if (!delayed && delta >= 1 && delta <= 6) {
		bytes[0] = (uint8_t)(delta << 4);
		return 1;
	}
	bytes[0] = delayed ? 0xd0 : 0xc0;
	do {
		bytes[count++] = (uint8_t)((delta & 0x7f) | (delta > 0x7f ? 0x80 : 0));
	} while ((delta >>= 7) && count < 5);
	return count;
}

/* A timestamp follows all packets of its cycle, so it can be sent only once that cycle is over. */
static void send_stamps(struct sim_board *board, uint64_t now)
{
	struct sim_itm *itm = &board->itm;
	uint64_t period = STAMP_PERIOD << prescaler_shift(itm);
	uint8_t bytes[5];

	while (is_on(board, TSENA)) {
		uint64_t due = itm->unstamped ? itm->packet_tick : itm->stamp_tick + period;
		uint64_t tick = CYC_MAX(due, room_at(board, encode_stamp(board, due, false, bytes)));

		if (tick >> prescaler_shift(itm) >= now >> prescaler_shift(itm))
			return;
		enqueue(board, tick, bytes, encode_stamp(board, tick, tick != due, bytes));
		itm->stamp_tick = tick;
		itm->unstamped = false;
	}
}

static void catch_up(struct sim_board *board, uint64_t now)
{
	static const uint8_t overflow = OVERFLOW;

	send_stamps(board, now);
	if (board->itm.overflowed && room_at(board, 1) <= now) {
		enqueue(board, room_at(board, 1), &overflow, 1);
		board->itm.overflowed = false;
	}
}

static void send_source_at(struct sim_board *board, uint64_t now, unsigned header, uint32_t value,
			   unsigned size)
{
	struct sim_itm *itm = &board->itm;
	uint8_t bytes[5] = { (uint8_t)(header | CYC_MIN(size, 3)) };

	catch_up(board, now);
	if (itm->overflowed || room_at(board, 1 + size) > now) {
		itm->overflowed = true;
		board->truth.counts[SIM_TRACE_DROPS]++;
		return;
	}
	cyc_put_le32(bytes + 1, value);
	enqueue(board, now, bytes, 1 + size);
	board->truth.counts[SIM_TRACE_PACKETS]++;
	if (!itm->unstamped)
		itm->packet_tick = now;
	itm->unstamped = true;
}

/* A PC sample that fell due inside the last instruction goes first. */
static void send_source(struct sim_board *board, unsigned header, uint32_t value, unsigned size)
{
	sim_dwt_sync(board);
	send_source_at(board, board->cpu.now, header, value, size);
}

void sim_itm_sample(struct sim_board *board, uint64_t tick, uint32_t value, unsigned size)
{
	const struct sim_itm *itm = &board->itm;

	if (is_on(board, TXENA))
		send_source_at(board, CYC_MAX(tick, CYC_MAX(itm->packet_tick, itm->stamp_tick)), 2 << 3 | 4,
			       value, size);
}

void sim_itm_hardware(struct sim_board *board, unsigned id, uint32_t value, unsigned size)
{
	if (is_on(board, TXENA))
		send_source(board, id << 3 | 4, value, size);
}

void sim_itm_exception(struct sim_board *board, unsigned number, enum sim_trace_event event)
{
	if (board->dwt.ctrl & SIM_DWT_EXCTRCENA)
		sim_itm_hardware(board, 1, number | (unsigned)event << 12, 2);
}

void sim_itm_synchronise(struct sim_board *board)
{
	static const uint8_t sync[] = { 0, 0, 0, 0, 0, 0x80 };

	if (is_on(board, SYNCENA)) {
		catch_up(board, board->cpu.now);
		enqueue(board, board->cpu.now, sync, sizeof(sync));
	}
}

void sim_itm_flush(struct sim_board *board)
{
	catch_up(board, board->cpu.now);
	if (board->itm.frame_size)
		send_frame(board);
}

static uint32_t *register_at(struct sim_itm *itm, uint32_t address)
{
	switch (address) {
	case TER:
		return &itm->ter;
	case TPR:
		return &itm->tpr;
	case TCR:
		return &itm->tcr;
	case CSPSR:
		return &itm->cspsr;
	case ACPR:
		return &itm->acpr;
	case SPPR:
		return &itm->sppr;
	case FFCR:
		return &itm->ffcr;
	default:
		return NULL;
	}
}

static bool is_present(const struct sim_board *board)
{
	return board->core->architecture != SIM_V6M && board->debug.demcr & SIM_TRCENA;
}

uint32_t sim_itm_read(struct sim_board *board, uint32_t address)
{
	struct sim_itm *itm = &board->itm;
	const uint32_t *plain = register_at(itm, address);

	if (!is_present(board))
		return 0;
	if (plain)
		return *plain | (address == TCR && itm->drained > (double)board->cpu.now ? BUSY : 0);
	if (address < STIMULUS + 0x80) {
		catch_up(board, board->cpu.now);
		return room_at(board, 5) <= board->cpu.now;
	}
	if (address == LSR)
		return 1 | (uint32_t)itm->locked << 1;
	return address == SSPSR ? 0xb : address == DEVID ? 0xca1 : 0;
}

void sim_itm_write(struct sim_board *board, uint32_t address, uint32_t value, unsigned size, bool by_debugger)
{
	struct sim_itm *itm = &board->itm;
	uint32_t *plain = register_at(itm, address), port = (address - STIMULUS) / 4;

	if (!is_present(board))
		return;
	if (address == LAR)
		itm->locked = value != 0xc5acce55;
	if (port < 32 && itm->ter >> port & 1 && is_on(board, 0))
		send_source(board, port << 3, value, size);
	/* Where the DWT's lock stops a debugger, so does the ITM's. */
	if (!plain ||
	    (address < SSPSR && itm->locked && (!by_debugger || board->config.dwt_lock != SIM_LOCK_NONE)))
		return;
	sim_itm_flush(board);
	if (!is_on(board, TSENA)) {
		itm->stamp_tick = board->cpu.now;
		itm->unstamped = false;
	}
	*plain = value & (address == TCR ? 0x7f0f1f : address == ACPR ? 0x1fff : UINT32_MAX);
}
