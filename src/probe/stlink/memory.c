/* SPDX-License-Identifier: GPL-2.0-or-later */
/* The ways in which an ST-Link reaches memory: lists, blocks and single words. */
#include "probe/stlink/link.h"

#include "base/bytes.h"

#include <string.h>

enum command {
	READ_BLOCK = 0x07,
	WRITE_WORD = 0x35,
	READ_WORD = 0x36,
	GET_SHORT_STATUS = 0x3b,
	GET_STATUS = 0x3e,
	SEND_LIST = 0x51,
	GET_RESULTS = 0x52,
	READ_REPEATED = 0x54,
};

enum item {
	ITEM_ADDRESS = 1,
	ITEM_WRITE = 2,
	ITEM_READ = 3,
	ITEM_PORT = 5,
};

/* TAR is only sure to increment inside a block of this size. */
#define DEMCR 0xe000edfcU
#define CSW_PROTECTION 0x7f000000U
#define INCREMENT_BLOCK 0x400U
#define IS_CACHEABLE(address) ((address) >= 0x20000000U && (address) < 0xe0000000U)

static uint8_t core_port(const struct cyc_stlink *stlink)
{
	return (uint8_t)(stlink->adi.ap_select >> 24);
}

static void add_item(struct cyc_stlink_list *list, enum item kind, uint32_t operand)
{
	list->kinds[list->count] = (uint8_t)kind;
	list->words[list->count++] = operand;
}

void cyc_stlink_list_begin(const struct cyc_stlink *stlink, struct cyc_stlink_list *list)
{
	list->count = 0;
	add_item(list, ITEM_PORT, core_port(stlink));
}

void cyc_stlink_list_read(struct cyc_stlink_list *list, uint32_t address)
{
	add_item(list, ITEM_READ, address);
}

/* Each write has its address, since nobody knows whether a read moves it. */
void cyc_stlink_list_write(struct cyc_stlink_list *list, uint32_t address, uint32_t value)
{
	add_item(list, ITEM_ADDRESS, address);
	add_item(list, ITEM_WRITE, value);
}

int cyc_stlink_list_run(struct cyc_stlink *stlink, struct cyc_stlink_list *list, struct cyc_error *err)
{
	static const uint8_t get_results[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, GET_RESULTS };
	const size_t kinds_size = (list->count + 3) / 4 * 4;
	uint8_t send_list[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, SEND_LIST };
	uint8_t payload[5 * CYC_STLINK_V3_ITEMS + 3];
	uint8_t answer[8 * CYC_STLINK_V3_ITEMS];
	/* The list has no answer, so the request for its results can be queued behind it. The probe takes
	 * that when it is ready, as it must from any host that is quicker than the list. */
	struct cyc_stlink_exchange exchange = { .messages = { { send_list, sizeof(send_list) },
							      { payload, kinds_size + 4 * list->count },
							      { get_results, sizeof(get_results) } },
						.answer = answer,
						.answer_size = 8 * list->count,
						.timeout_ms = CYC_STLINK_TIMEOUT_MS };

	cyc_put_le32(send_list + 2, (uint32_t)list->count);
	memset(payload, 0, kinds_size);
	memcpy(payload, list->kinds, list->count);
	for (size_t i = 0; i < list->count; i++)
		cyc_put_le32(payload + kinds_size + 4 * i, list->words[i]);

	const int status = cyc_stlink_exchange(stlink, &exchange, err);

	for (size_t i = 0; !status && i < list->count; i++) {
		list->words[i] = cyc_get_le32(answer + 4 * i);
		list->failure = cyc_get_le32(answer + 4 * (list->count + i));
		list->failed = i;
		if (list->failure != CYC_STLINK_OK)
			break;
	}
	return status;
}

/* The data has its full length even after a failure, and any other command may overwrite the status. */
static int read_block(struct cyc_stlink *stlink, const struct cyc_access *part, uint32_t *values,
		      struct cyc_error *err)
{
	const bool long_status = cyc_stlink_has(stlink, CYC_STLINK_HAS_LONG_STATUS);
	const uint8_t get_status[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG,
							       long_status ? GET_STATUS : GET_SHORT_STATUS };
	uint8_t command[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, part->kind == CYC_ACCESS_BLOCK
										? READ_BLOCK
										: READ_REPEATED };
	uint8_t answer[4 * CYC_STLINK_MAX_WORDS];

	cyc_put_le32(command + 2, part->address);
	cyc_put_le16(command + 6, (uint16_t)(4 * part->count));
	if (cyc_stlink_has(stlink, CYC_STLINK_HAS_LISTS))
		cyc_put_le32(command + 8, (stlink->adi.csw & ~0xffU) | core_port(stlink));

	int status = cyc_stlink_send(stlink, command, answer, 4 * (size_t)part->count, err);

	if (status)
		return status;
	for (size_t i = 0; i < part->count; i++)
		values[i] = cyc_get_le32(answer + 4 * i);
	status = cyc_stlink_send(stlink, get_status, answer, long_status ? 12 : 2, err);
	return status ? status : cyc_stlink_check(answer[0], part, err);
}

static int access_word(struct cyc_stlink *stlink, const struct cyc_access *word, uint32_t *value,
		       struct cyc_error *err)
{
	const bool writes = word->kind == CYC_ACCESS_WRITE;
	uint8_t command[CYC_STLINK_COMMAND_BYTES] = { CYC_STLINK_DEBUG, writes ? WRITE_WORD : READ_WORD };
	uint8_t answer[8];

	cyc_put_le32(command + 2, word->address);
	cyc_put_le32(command + 6, writes ? word->value : 0);
	stlink->has_csw = false;

	const int status = cyc_stlink_send(stlink, command, answer, writes ? 2 : 8, err);

	if (!status && !writes)
		*value = cyc_get_le32(answer + 4);
	return status ? status : cyc_stlink_check(answer[0], word, err);
}

/* The memory commands of old firmware reach only the first port, and go around the data cache. */
static bool needs_registers(const struct cyc_stlink *stlink, uint32_t address)
{
	return !cyc_stlink_has(stlink, CYC_STLINK_HAS_LISTS) &&
	       (core_port(stlink) || (stlink->has_cache && IS_CACHEABLE(address)));
}

static int access_by_registers(struct cyc_stlink *stlink, const struct cyc_access *word, uint32_t *value,
			       struct cyc_error *err)
{
	const bool writes = word->kind == CYC_ACCESS_WRITE;
	struct cyc_transfer transfers[] = {
		{ .request = CYC_REQUEST_AP | AP_CSW, .value = stlink->adi.csw },
		{ .request = CYC_REQUEST_AP | AP_TAR, .value = word->address },
		{ .request = CYC_REQUEST_AP | AP_DRW | (writes ? 0 : CYC_REQUEST_READ),
		  .value = word->value },
	};
	const size_t first = stlink->has_csw;

	transfers[2].into = value;
	stlink->select = stlink->adi.ap_select;

	const int status =
		cyc_stlink_wire.transfer(&stlink->adi, transfers + first, CYC_COUNT(transfers) - first, err);

	stlink->has_csw = !status;
	if (status == CYC_FAULT || status == CYC_BUSY)
		return cyc_adi_fail(status == CYC_FAULT ? CYC_ACK_FAULT : CYC_ACK_WAIT, word, err);
	return status;
}

/* Makes the beginning of an access, and lowers part->count to what it has made. */
static int access_part(struct cyc_stlink *stlink, struct cyc_access *part, uint32_t *values,
		       struct cyc_error *err)
{
	const bool by_registers = needs_registers(stlink, part->address);
	size_t most = stlink->max_words;

	if (by_registers ||
	    (part->kind != CYC_ACCESS_BLOCK && !cyc_stlink_has(stlink, CYC_STLINK_HAS_LISTS))) {
		part->count = 1;
		return by_registers ? access_by_registers(stlink, part, values, err)
				    : access_word(stlink, part, values, err);
	}
	if (part->kind == CYC_ACCESS_BLOCK)
		most = CYC_MIN(most, (INCREMENT_BLOCK - part->address % INCREMENT_BLOCK + 3) / 4);
	part->count = (uint16_t)CYC_MIN(part->count, most);
	stlink->has_csw &= cyc_stlink_has(stlink, CYC_STLINK_HAS_LISTS);
	return read_block(stlink, part, values, err);
}

int cyc_stlink_access(struct cyc_stlink *stlink, const struct cyc_access *access, bool may_repeat,
		      uint32_t *values, struct cyc_error *err)
{
	const size_t count = CYC_MAX(access->count, 1);

	for (size_t done = 0; done < count;) {
		struct cyc_access part = *access;

		part.address += access->kind == CYC_ACCESS_BLOCK ? 4 * (uint32_t)done : 0;
		part.count = (uint16_t)(count - done);

		const int status = access_part(stlink, &part, values + done, err);

		/* The probe gives up after a few WAITs in a row, so a busy target gets through only short
		 * reads. */
		if (status == CYC_BUSY && may_repeat && part.count > 1) {
			stlink->max_words = part.count / 2;
			continue;
		}
		if (status)
			return status;
		done += part.count;
		stlink->max_words = CYC_MIN(stlink->max_words + part.count / 4 + 1, CYC_STLINK_MAX_WORDS);
	}
	return 0;
}

void cyc_stlink_check_lists(struct cyc_stlink *stlink)
{
	uint32_t before = 0, after = 0;
	struct cyc_transfer read_csw = { .request = CYC_REQUEST_AP | CYC_REQUEST_READ | AP_CSW,
					 .into = &before };
	struct cyc_stlink_list list;
	struct cyc_error ignored;
	int status = cyc_stlink_prepare_port(stlink, &ignored);

	stlink->select = stlink->adi.ap_select;
	cyc_stlink_list_begin(stlink, &list);
	cyc_stlink_list_read(&list, DEMCR);
	if (!status)
		status = cyc_stlink_wire.transfer(&stlink->adi, &read_csw, 1, &ignored);
	if (!status)
		status = cyc_stlink_list_run(stlink, &list, &ignored);
	if (!status)
		status = cyc_stlink_check(list.failure, NULL, &ignored);
	read_csw.into = &after;
	if (!status)
		status = cyc_stlink_wire.transfer(&stlink->adi, &read_csw, 1, &ignored);
	if (status)
		cyc_stlink_recover(stlink, status);
	stlink->lists_lose_csw = !status && (before ^ after) & CSW_PROTECTION;
}
