/* SPDX-License-Identifier: GPL-2.0-or-later */
/* What probes and OpenOCD answer, and the journal that a killed run leaves. */
#include "fuzz.h"

#include "base/bytes.h"
#include "base/clock.h"
#include "probe/dap/dap.h"
#include "probe/openocd/link.h"
#include "probe/stlink/stlink.h"
#include "probe/swd/swd.h"
#include "target/journal.h"

#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>
#include <sys/stat.h>
#include <unistd.h>

#define CPUID 0xe000ed00U
#define RAM 0x20000000U
#define REPEATS 40
/* The input has a byte for each answer. Below this it leaves the answer alone. */
#define FIRST_DAMAGE 224

/* An honest debug port, and the input that spoils its answers. */
static struct port {
	uint32_t select, csw, tar, posted;
	struct cyc_file damage;
	bool forged; /* in a way that no host can tell */
} port;

static uint32_t word_at(uint32_t address)
{
	return address == CPUID ? 0x410fc241 : ~address;
}

static uint32_t transfer(uint32_t request, uint32_t value)
{
	const uint32_t address = request & CYC_REQUEST_ADDRESS, reg = (port.select & 0xf0) | address;
	const bool writes = !(request & CYC_REQUEST_READ);
	const uint32_t tar = port.tar;

	if (!(request & CYC_REQUEST_AP)) {
		port.select = writes && address == DP_SELECT ? value : port.select;
		return address == DP_DPIDR ? 0x2ba01477 : address == DP_CTRL_STAT ? 0xf0000000 : port.posted;
	}
	port.csw = writes && reg == AP_CSW ? value : port.csw;
	port.tar =
		writes && reg == AP_TAR ? value : tar + (reg == AP_DRW && port.csw & CSW_INCREMENT ? 4 : 0);
	if (reg == AP_IDR || reg == AP_CSW)
		return port.posted = reg == AP_IDR ? 0x24770011 : 0x40;
	return port.posted = word_at(reg == AP_DRW ? tar : (tar & ~0xfU) + address);
}

static void fill(struct cyc_batch *batch)
{
	cyc_batch_write(batch, RAM + 0x100, 1);
	cyc_batch_read_block(batch, RAM, 3);
	cyc_batch_read_repeated(batch, CPUID, REPEATS);
	cyc_batch_group(batch);
	cyc_batch_wait(batch, CPUID, 1, 1);
	cyc_batch_read(batch, RAM + 0x40);
}

/* Damage that shows costs a batch, never gives a wrong word, and leaves the link fit for the next. */
static void use(struct cyc_link *link)
{
	static struct cyc_batch batch;
	bool ran = false;

	for (size_t spare = 3; spare && link->failure.status != CYC_NO_PROBE; spare -= !port.damage.size) {
		const size_t left = port.damage.size;

		cyc_batch_clear(&batch);
		fill(&batch);
		ran = fuzz_took(cyc_link_run(link, &batch, &fuzz_err));
		for (uint32_t i = 0; ran && !port.forged && i < 3 + REPEATS; i++)
			fuzz_require(batch.values[i] == word_at(i < 3 ? RAM + 4 * i : CPUID));
		fuzz_require(!left || port.damage.size < left);
	}
	fuzz_require(ran || port.forged || link->failure.status == CYC_NO_PROBE);
}

static struct {
	struct cyc_dap_pipe pipe;
	uint8_t answers[CYC_LINK_MAX_DEPTH][CYC_DAP_MAX_PACKET];
	size_t sizes[CYC_LINK_MAX_DEPTH];
	size_t sent, received;
	uint8_t *given; /* of just its size, so that reading past it shows */
} dap;

static size_t answer_transfers(const uint8_t *request, uint8_t *answer)
{
	const bool is_block = request[0] == 0x06;
	const size_t count = is_block ? cyc_get_le16(request + 2) : request[2];
	const uint8_t *at = request + (is_block ? 5 : 3);
	size_t size = is_block ? 4 : 3;

	cyc_put_le16(answer + 1, (uint16_t)count);
	answer[size - 1] = CYC_ACK_OK;
	for (size_t i = 0; i < count; i++) {
		const uint8_t kind = is_block ? request[4] : *at++;

		if ((kind & (CYC_REQUEST_READ | CYC_REQUEST_MATCH)) == CYC_REQUEST_READ) {
			cyc_put_le32(answer + size, transfer(kind, 0));
			size += 4;
			continue;
		}
		if (!(kind & CYC_REQUEST_MASK))
			transfer(kind, cyc_get_le32(at));
		at += 4;
	}
	return size;
}

static size_t answer_command(const uint8_t *request, uint8_t *answer)
{
	static const struct {
		uint8_t request[2];
		uint8_t size;
		uint8_t answer[7];
	} known[] = {
		{ { 0x00, 0xff }, 4, { 0x00, 2, 64, 0 } },         /* the size of a packet */
		{ { 0x00, 0xfe }, 3, { 0x00, 1, 4 } },             /* how many it holds */
		{ { 0x00, 0xf0 }, 3, { 0x00, 1, 0x05 } },          /* SWD and SWO */
		{ { 0x02, 0x01 }, 2, { 0x02, 1 } },                /* connected */
		{ { 0x19, 0x40 }, 5, { 0x19, 0x40, 0x42, 0x0f } }, /* 1 Mbaud */
		{ { 0x1c, 59 }, 7, { 0x1c, 1, 3, 0, 1, 2, 3 } },   /* SWO bytes */
	};

	answer[0] = request[0];
	if (request[0] == 0x05 || request[0] == 0x06)
		return answer_transfers(request, answer);
	for (size_t i = 0; i < CYC_COUNT(known); i++) {
		if (request[0] == known[i].request[0] && request[1] == known[i].request[1]) {
			memcpy(answer, known[i].answer, known[i].size);
			return known[i].size;
		}
	}
	return 2;
}

static int dap_send(struct cyc_dap_pipe *pipe, const uint8_t *request, size_t size, struct cyc_error *err)
{
	const size_t slot = dap.sent++ % CYC_LINK_MAX_DEPTH;

	(void)err;
	fuzz_require(size <= pipe->packet_size && dap.sent - dap.received <= CYC_LINK_MAX_DEPTH);
	dap.sizes[slot] = answer_command(request, memset(dap.answers[slot], 0, CYC_DAP_MAX_PACKET));
	return 0;
}

static int dap_receive(struct cyc_dap_pipe *pipe, uint32_t timeout_ms, const uint8_t **answer, size_t *size,
		       struct cyc_error *err)
{
	(void)timeout_ms;
	(void)err;
	*size = 0;
	if (dap.received == dap.sent)
		return 0;

	const uint64_t damage = fuzz_take(&port.damage, 1);
	uint8_t *bytes = dap.answers[dap.received % CYC_LINK_MAX_DEPTH];

	*size = dap.sizes[dap.received++ % CYC_LINK_MAX_DEPTH];
	if (damage >= FIRST_DAMAGE + 16) {
		*size = 1 + fuzz_take(&port.damage, 1) % pipe->packet_size;
	} else if (damage >= FIRST_DAMAGE) {
		bytes[damage % 4] = (uint8_t)fuzz_take(&port.damage, 1);
		port.forged |= damage % 4 != 0;
	}
	free(dap.given);
	dap.given = malloc(*size);
	fuzz_require(dap.given);
	*answer = memcpy(dap.given, bytes, *size);
	return 0;
}

static void dap_close(struct cyc_dap_pipe *pipe)
{
	(void)pipe;
}

__typeof__(cyc_dap_bulk_open) __wrap_cyc_dap_bulk_open;

int __wrap_cyc_dap_bulk_open(const struct cyc_probe *probe, struct cyc_dap_pipe **pipe, struct cyc_error *err)
{
	static const struct cyc_dap_pipe_ops ops = { .send = dap_send,
						     .receive = dap_receive,
						     .close = dap_close };

	(void)probe;
	(void)err;
	dap.pipe = (struct cyc_dap_pipe){ .ops = &ops, .packet_size = CYC_DAP_MIN_PACKET };
	dap.sent = dap.received = 0;
	*pipe = &dap.pipe;
	return 0;
}

static bool cmsis_dap(struct cyc_file input)
{
	const struct cyc_probe probe = { .kind = CYC_PROBE_CMSIS_DAP };
	uint8_t bytes[CYC_LINK_SWO_CHUNK];
	struct cyc_link *link;
	uint32_t baud;
	size_t size;
	bool lost;

	port = (struct port){ .damage = input };
	if (!fuzz_took(cyc_dap_open(&probe, &(struct cyc_probe_options){ 0 }, &link, &fuzz_err)))
		return false;
	if (fuzz_took(cyc_link_swo_start(link, 1000000, 16000000, &baud, &fuzz_err)) &&
	    fuzz_took(cyc_link_swo_read(link, bytes, sizeof(bytes), &size, &lost, &fuzz_err)))
		fuzz_require(port.forged || (size == 3 && bytes[2] == 3));
	use(link);
	cyc_link_close(link);
	return true;
}

static uint64_t get_bits(const uint8_t *bytes, size_t at, size_t count)
{
	uint64_t value = 0;

	for (size_t i = 0; i < count; i++)
		value |= (uint64_t)(bytes[(at + i) / 8] >> (at + i) % 8 & 1) << i;
	return value;
}

static int shift(struct cyc_swd *swd, struct cyc_swd_bits *bits, struct cyc_error *err)
{
	(void)err;
	fuzz_require(bits->count <= 8 * swd->max_bytes);
	memset(bits->in, 0, (bits->count + 7) / 8);
	for (size_t at = 0; at + CYC_SWD_TRANSFER_CLOCKS <= bits->count; at++) {
		if (get_bits(bits->driven, at, 9) != 0xff)
			continue;

		const uint32_t request = (uint32_t)get_bits(bits->out, at + 1, 4), posted = port.posted;
		const uint32_t found = transfer(request, (uint32_t)get_bits(bits->out, at + 13, 32));
		const uint32_t data = request & CYC_REQUEST_AP ? posted : found;
		const uint64_t damage = fuzz_take(&port.damage, 1);
		uint64_t answer = CYC_ACK_OK | (data | (uint64_t)__builtin_parity(data) << 32) << 3;

		if (damage >= FIRST_DAMAGE + 28) {
			answer ^= UINT64_C(1) << fuzz_take(&port.damage, 1) % 36;
		} else if (damage >= FIRST_DAMAGE + 26) {
			answer ^= fuzz_take(&port.damage, 1);
			port.forged = true;
		}
		for (size_t i = 0; i < 36; i++)
			bits->in[(at + 8 + i) / 8] |= (uint8_t)((answer >> i & 1) << (at + 8 + i) % 8);
		at += CYC_SWD_TRANSFER_CLOCKS - 1;
	}
	return 0;
}

/* A J-Link hands back the bits of the wire. */
static bool jlink(struct cyc_file input)
{
	static const struct cyc_link_ops ops = { .submit = cyc_swd_submit };
	struct cyc_swd *swd = calloc(1, sizeof(*swd));

	fuzz_require(swd);
	swd->adi.link.ops = &ops;
	swd->adi.link.info.speed_hz = CYC_DEFAULT_SPEED_HZ;
	swd->shift = shift;
	swd->max_bytes = CYC_SWD_MIN_BYTES + 8 * fuzz_take(&input, 1);
	port = (struct port){ .damage = input };
	cyc_swd_init(swd);

	const bool took = fuzz_took(cyc_adi_attach(&swd->adi, &(struct cyc_probe_options){ 0 }, &fuzz_err));

	if (took)
		use(&swd->adi.link);
	free(swd);
	return took;
}

static uint8_t stlink_version[2]; /* 2 and 45 for V2J45 */

static void answer_list(const struct cyc_stlink_exchange *exchange)
{
	const size_t count = cyc_get_le32(exchange->messages[0].bytes + 2);
	const uint8_t *kinds = exchange->messages[1].bytes, *operands = kinds + (count + 3) / 4 * 4;

	fuzz_require(count <= (stlink_version[0] == 2 ? 64 : 1227) && exchange->answer_size == 8 * count);
	for (size_t i = 0; i < count; i++) {
		cyc_put_le32(exchange->answer + 4 * i,
			     kinds[i] == 3 ? word_at(cyc_get_le32(operands + 4 * i)) : 0);
		cyc_put_le32(exchange->answer + 4 * (count + i), 0x80);
	}
}

static void answer_stlink(const struct cyc_stlink_exchange *exchange)
{
	const uint8_t *command = exchange->messages[0].bytes;
	const uint32_t address = cyc_get_le32(command + 2), op = command[0] == 0xf2 ? command[1] : command[0];
	const uint32_t request =
		(command[2] == 0xff ? 0 : CYC_REQUEST_AP) | (command[4] & CYC_REQUEST_ADDRESS);
	uint8_t answer[52] = { 0x80, [8] = 1, [12] = 0xe8, 0x03 }; /* with a clock of 1 MHz on offer */

	port.select = command[4];
	if (op == 0xf1)
		memcpy(answer,
		       (uint8_t[]){ (uint8_t)(stlink_version[0] << 4 | stlink_version[1] >> 2),
				    (uint8_t)(stlink_version[1] << 6), 0x83, 0x04, 0x48, 0x37 },
		       6);
	else if (op == 0xfb)
		answer[2] = stlink_version[1];
	else if (op == 0x42)
		answer[0] = 3;
	else if (op == 0x45 || op == 0x46)
		cyc_put_le32(answer + 4, transfer(request | (op == 0x45 ? CYC_REQUEST_READ : 0),
						  cyc_get_le32(command + 6)));
	else if (op == 0x36)
		cyc_put_le32(answer + 4, word_at(address));
	memcpy(exchange->answer, answer, CYC_MIN(exchange->answer_size, sizeof(answer)));
	for (uint32_t at = 0; (op == 0x07 || op == 0x54) && at < exchange->answer_size; at += 4)
		cyc_put_le32(exchange->answer + at, word_at(address + (op == 0x07 ? at : 0)));
	if (op == 0x51)
		answer_list(exchange);
}

static int stlink_exchange(struct cyc_stlink_pipe *pipe, struct cyc_stlink_exchange *exchange,
			   struct cyc_error *err)
{
	const uint64_t damage = fuzz_take(&port.damage, 1);
	const size_t size = exchange->answer_size;
	const bool drains = !exchange->messages[0].size && exchange->timeout_ms < 100;

	(void)pipe;
	exchange->timed_out = drains && damage < FIRST_DAMAGE;
	exchange->received = exchange->timed_out ? 0 : size;
	if (!size || drains)
		return 0;
	if (exchange->is_trace)
		memset(exchange->answer, 3, size);
	else
		answer_stlink(exchange);
	if (damage >= FIRST_DAMAGE + 28)
		return cyc_fail(err, CYC_GARBLED, "too long");
	if (damage >= FIRST_DAMAGE + 20) {
		exchange->received = fuzz_take(&port.damage, 2) % size;
		exchange->timed_out = damage == FIRST_DAMAGE + 20 && !exchange->received;
		memset(exchange->answer + exchange->received, 0xee, size - exchange->received);
	} else if (damage >= FIRST_DAMAGE + 12) {
		const size_t at = damage % 2 ? 0 : fuzz_take(&port.damage, 2) % size;

		exchange->answer[at] = (uint8_t)fuzz_take(&port.damage, 1);
		port.forged = true;
	}
	return 0;
}

static int stlink_reset(struct cyc_stlink_pipe *pipe, struct cyc_error *err)
{
	(void)pipe;
	(void)err;
	return 0;
}

static void stlink_close(struct cyc_stlink_pipe *pipe)
{
	(void)pipe;
}

static bool stlink(struct cyc_file input)
{
	static const struct cyc_stlink_pipe_ops ops = { stlink_exchange, stlink_reset, stlink_close };
	static const uint8_t versions[][2] = { { 2, 45 }, { 3, 15 }, { 2, 29 }, { 2, 14 } };
	const struct cyc_probe probe = { .kind = CYC_PROBE_STLINK };
	struct cyc_stlink_pipe pipe = { &ops };
	uint8_t bytes[CYC_LINK_SWO_CHUNK];
	struct cyc_link *link;
	uint32_t baud;
	size_t size;
	bool lost;

	memcpy(stlink_version, versions[fuzz_take(&input, 1) % CYC_COUNT(versions)], sizeof(stlink_version));
	port = (struct port){ .damage = input };
	if (!fuzz_took(cyc_stlink_open(&pipe, &probe, &(struct cyc_probe_options){ 0 }, &link, &fuzz_err)))
		return false;
	if (fuzz_took(cyc_link_swo_start(link, 1000000, 16000000, &baud, &fuzz_err)) &&
	    fuzz_took(cyc_link_swo_read(link, bytes, sizeof(bytes), &size, &lost, &fuzz_err)))
		fuzz_require(port.forged || (size == 3 && bytes[2] == 3));
	use(link);
	cyc_link_close(link);
	return true;
}

static void seed_damage(void)
{
	fuzz_seed_noise(256);
}

/* A socket pair stands in for the Tcl port. */
static bool openocd(struct cyc_file input)
{
	static struct cyc_openocd_rpc rpc;
	static struct cyc_batch batch;
	bool took = false;
	int ends[2];

	fuzz_require(socketpair(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK, 0, ends) == 0);
	fuzz_require(write(ends[1], input.bytes, input.size) >= 0 && shutdown(ends[1], SHUT_WR) == 0);
	rpc.socket = ends[0];
	rpc.lost = false;
	rpc.input_size = rpc.input_taken = rpc.trace_size = 0;
	for (size_t call = 0; call < 4; call++) {
		char *result;

		batch = (struct cyc_batch){ 0 };
		cyc_batch_wait(&batch, CPUID, 1, 1);
		cyc_batch_read_block(&batch, RAM, 2);
		cyc_batch_group(&batch);
		cyc_batch_read(&batch, CPUID);
		if (!fuzz_took(cyc_openocd_call(&rpc, "list", 60 * CYC_NS_PER_S, &result, &fuzz_err)) ||
		    !fuzz_took(cyc_openocd_batch_take(&batch, result, &fuzz_err)))
			continue;
		fuzz_require(batch.values[2] == strtoull(strrchr(result, ' '), NULL, 0) &&
			     cyc_batch_met(&batch, 1));
		took = true;
	}
	fuzz_took(cyc_openocd_listen(&rpc, &fuzz_err));
	fuzz_require(2 * rpc.trace_size <= input.size);
	close(ends[0]);
	close(ends[1]);
	return took;
}

/* What is in a journal gets written to the target, so it must never name flash or RAM. */
static bool journal(struct cyc_file input)
{
	struct cyc_journal opened;

	mkdir("cyccnt", 0700);
	fuzz_save("cyccnt/probe.0.journal", input.bytes, input.size);
	fuzz_must(cyc_journal_open(&opened, "probe", 0, &fuzz_err));

	const uint32_t count = opened.file->count;

	fuzz_require(opened.fd >= 0 && count <= CYC_JOURNAL_MAX_ENTRIES);
	for (uint32_t i = 0; i < count; i++) {
		const uint32_t address = opened.file->entries[i].address;

		fuzz_require(address % 4 == 0 && (address >> 29 == 2 || address >> 29 == 7));
	}
	cyc_journal_close(&opened);
	return count;
}

static void seed_journals(void)
{
	struct cyc_journal_file file = {
		"CYCJRNL", 1, 2, { { 0xe000edf0, .mask = 0xf }, { 0x40015804, .mask = 1 } }
	};
	const size_t size = offsetof(struct cyc_journal_file, entries) + 2 * sizeof(*file.entries);

	fuzz_seed(&file, size);
	file.count++;
	fuzz_seed(&file, size);
}

static bool gmon(struct cyc_file input)
{
	struct cyc_histogram histogram = { 0 };
	struct cyc_map pcs = { 0 };
	const bool took = fuzz_took(
		input.bytes[0] == ' '
			? cyc_histogram_take_words(&histogram, (const char *)input.bytes, &pcs, &fuzz_err)
			: cyc_histogram_take(&histogram, (const uint8_t *)input.bytes, input.size, &pcs,
					     &fuzz_err));
	uint64_t total = 0;

	for (size_t i = 0; i < pcs.size; i++)
		total += pcs.entries[i].count;
	fuzz_require(total == (took ? CYC_HISTOGRAM_BLOCK : 0));
	cyc_map_release(&pcs);
	cyc_histogram_release(&histogram);
	return took;
}

static void seed_gmon(void)
{
	static const uint8_t file[57] = {
		'g', 'm', 'o', 'n', 1, [21] = 0x10, [25] = 0x14, [29] = 2, [53] = 7, [55] = 9
	};

	fuzz_seed(file, sizeof(file));
}

const struct fuzz_target fuzz_link_targets[] = {
	{ "cmsis-dap", cmsis_dap, 1000, NULL, seed_damage },
	{ "jlink", jlink, 500, NULL, seed_damage },
	{ "stlink", stlink, 1000, NULL, seed_damage },
	{ "openocd", openocd, 3000,
	  FUZZ_TEXTS("type target_trace data 0e0f10\r\n\032cyccnt 0 ok 1 0xa 0x0 0xffffffff\032",
		     "cyccnt 0 ok 0 7\032type target_event event halted\r\n\032cyccnt 0 fault 2\032",
		     "cyccnt 0 lost 0\032", "cyccnt 1 invalid command name\032") },
	{ "gmon", gmon, 1000, FUZZ_TEXTS(" 58 0 1852796263 4 1 20 65536 24 66560 28 512 52 658688 56 269"),
	  seed_gmon },
	{ "journal", journal, 1000, NULL, seed_journals },
	{ 0 },
};
