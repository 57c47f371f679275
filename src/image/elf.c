/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Tells a firmware ELF from the other files that a build leaves about, and finds its sections. */
#include "image/internal.h"

#include "base/bytes.h"
#include "base/text.h"

#include <ctype.h>
#include <elfutils/libdwelf.h>
#include <stdlib.h>
#include <string.h>
#include <zlib.h>

#define MAX_SEGMENTS 1024
#define MAX_UNPACKED_MIB 1024

#define GIVE_THE_ELF "give the ELF file that the linker wrote (often .elf, .axf or .out)"
#define CUT_OFF "the ELF file is cut off or damaged; build or copy it again"

static bool starts_with(const uint8_t *bytes, size_t size, const char *start)
{
	return size >= strlen(start) && !memcmp(bytes, start, strlen(start));
}

static const char *other_format(const uint8_t *bytes, size_t size)
{
	if (size >= 9 && bytes[0] == ':' && isxdigit(bytes[1]) && isxdigit(bytes[8]))
		return "an Intel HEX file, which has no symbols";
	if (size >= 9 && bytes[0] == 'S' && isdigit(bytes[1]) && isxdigit(bytes[2]) && isxdigit(bytes[8]))
		return "an S-record file, which has no symbols";
	if (starts_with(bytes, size, "UF2\n"))
		return "a UF2 file, which has no symbols";
	if (starts_with(bytes, size, "!<arch>"))
		return "a library of object files";
	if (starts_with(bytes, size, "\x1f\x8b") || starts_with(bytes, size, "PK\3\4"))
		return "a compressed archive";
	if (starts_with(bytes, size, "version https://git-lfs"))
		return "a Git LFS pointer (git lfs pull fetches the file)";
	/* A vector table: an aligned stack pointer in RAM, then a Thumb address. */
	if (size >= 8 && bytes[0] % 4 == 0 && bytes[3] >= 0x10 && bytes[3] <= 0x3F && bytes[4] % 2 &&
	    !isprint(bytes[7]))
		return "a raw binary (.bin), which has no symbols";
	return NULL;
}

static const char *machine_name(uint16_t machine)
{
	switch (machine) {
	case EM_386:
		return "x86";
	case EM_X86_64:
		return "x86-64";
	case EM_AARCH64:
		return "64-bit Arm";
	case EM_RISCV:
		return "RISC-V";
	case EM_XTENSA:
		return "Xtensa";
	case EM_AVR:
		return "AVR";
	default:
		return "another kind of processor";
	}
}

int cyc_elf_check_start(const uint8_t *bytes, size_t size, struct cyc_error *err)
{
	if (size == 0)
		return cyc_fail(err, CYC_INVALID, "the file is empty; " GIVE_THE_ELF);
	if (!starts_with(bytes, size, ELFMAG)) {
		const char *format = other_format(bytes, size);

		return cyc_fail(err, CYC_INVALID, "not an ELF file%s%s; " GIVE_THE_ELF, format ? " but " : "",
				format ? format : "");
	}
	if (size < sizeof(Elf32_Ehdr))
		return cyc_fail(err, CYC_INVALID, CUT_OFF);
	if (bytes[EI_DATA] != ELFDATA2LSB)
		return cyc_fail(err, CYC_INVALID,
				"a big-endian ELF; only little-endian Cortex-M firmware works");

	const uint16_t machine = cyc_get_le16(bytes + offsetof(Elf32_Ehdr, e_machine));
	const uint16_t type = cyc_get_le16(bytes + offsetof(Elf32_Ehdr, e_type));

	if (machine != EM_ARM || bytes[EI_CLASS] != ELFCLASS32)
		return cyc_fail(err, CYC_INVALID,
				"an ELF for %s, not for a Cortex-M; give the firmware's ELF",
				machine_name(machine));
	if (type != ET_EXEC && type != ET_DYN)
		return cyc_fail(err, CYC_INVALID, "%s, not a linked program; " GIVE_THE_ELF,
				type == ET_REL ? "an object file" : "a core dump");
	/* A count that does not fit the header is 0 there. */
	if (cyc_get_le16(bytes + offsetof(Elf32_Ehdr, e_phnum)) > MAX_SEGMENTS ||
	    (!cyc_get_le16(bytes + offsetof(Elf32_Ehdr, e_shnum)) &&
	     cyc_get_le32(bytes + offsetof(Elf32_Ehdr, e_shoff))))
		return cyc_fail(err, CYC_INVALID,
				"the ELF exceeds the limit of %d segments or %d sections, or is damaged",
				MAX_SEGMENTS, SHN_LORESERVE - 1);
	return 0;
}

static bool fits(struct cyc_bytes file, uint64_t offset, uint64_t size)
{
	return offset <= file.size && size <= file.size - offset;
}

static bool has_bytes(const GElf_Shdr *header)
{
	return header->sh_type != SHT_NOBITS && header->sh_type != SHT_NULL && header->sh_size;
}

/* Whether the section is stored at another address than it runs at. */
static bool is_copied(Elf *elf, const GElf_Shdr *section)
{
	GElf_Phdr segment;

	for (int i = 0; gelf_getphdr(elf, i, &segment); i++)
		if (segment.p_type == PT_LOAD && section->sh_offset - segment.p_offset < segment.p_filesz)
			return segment.p_paddr + (section->sh_offset - segment.p_offset) != section->sh_addr;
	return false;
}

static int add_section(struct cyc_image *image, const struct cyc_elf_file *file, Elf *elf,
		       const GElf_Shdr *header, struct cyc_error *err)
{
	struct cyc_section *section = cyc_array_push(&image->sections);

	if (!section)
		return cyc_fail_memory(err);
	section->copied = is_copied(elf, header);
	section->link_address = (uint32_t)header->sh_addr;
	section->address = section->link_address + (section->copied ? 0 : file->file.offset);
	section->elf = file;
	section->size = (uint32_t)header->sh_size;
	section->bytes = file->code.bytes + header->sh_offset;
	section->executable = header->sh_flags & SHF_EXECINSTR;
	if (section->size > UINT32_MAX - section->address)
		return cyc_fail(err, CYC_INVALID,
				"a section at 0x%08x goes past the end of the address space%s",
				section->address, file->file.offset ? "; check its offset" : "");
	return 0;
}

/* Compressed or not. */
static bool is_debug_section(Elf *elf, const GElf_Shdr *header, const char *wanted)
{
	size_t names = 0;
	const char *name = elf_getshdrstrndx(elf, &names) ? NULL : elf_strptr(elf, names, header->sh_name);

	return name && name[0] == '.' && !strcmp(name + (name[1] == 'z' ? 2 : 1), wanted);
}

static int compare_sections(const void *left, const void *right)
{
	const struct cyc_section *a = left, *b = right;

	return a->address != b->address ? CYC_COMPARE(a->address, b->address) : CYC_COMPARE(a->size, b->size);
}

/* What a compressed section, in ELF's form or in GNU's older one, says it holds; 0 for any other. */
static uint64_t unpacked_size(struct cyc_bytes file, const GElf_Shdr *header)
{
	uint64_t size = 0;

	if (header->sh_type == SHT_NOBITS || header->sh_flags & SHF_ALLOC ||
	    header->sh_size < sizeof(Elf32_Chdr) || !fits(file, header->sh_offset, header->sh_size))
		return 0;

	const uint8_t *bytes = file.bytes + header->sh_offset;

	if (header->sh_flags & SHF_COMPRESSED)
		return cyc_get_le32(bytes + offsetof(Elf32_Chdr, ch_size));
	for (size_t i = 4; i < 12 && !memcmp(bytes, "ZLIB", 4); i++)
		size = size << 8 | bytes[i];
	return CYC_MIN(size, UINT32_MAX);
}

/* What the compressed sections of an image's files unpack to, so far. */
struct unpacking {
	uint32_t limit_mib;
	uint64_t size;
};

/* Checks the size before any name is looked at, since libelf unpacks even a table of strings unasked. */
static int begin_elf(struct cyc_bytes file, struct unpacking *unpacking, Elf **elf, struct cyc_error *err)
{
	GElf_Shdr header;

	if (cyc_elf_check_start(file.bytes, file.size, err))
		return CYC_INVALID;
	elf_version(EV_CURRENT);
	*elf = elf_memory((char *)file.bytes, file.size);

	/* libelf takes a file that lacks its section table for one that has no sections. */
	if (!*elf || !elf32_getehdr(*elf) ||
	    !fits(file, cyc_get_le32(file.bytes + offsetof(Elf32_Ehdr, e_shoff)),
		  (uint64_t)cyc_get_le16(file.bytes + offsetof(Elf32_Ehdr, e_shnum)) * sizeof(Elf32_Shdr)))
		return cyc_fail(err, CYC_INVALID, CUT_OFF);
	for (Elf_Scn *section = NULL; (section = elf_nextscn(*elf, section));) {
		if (!gelf_getshdr(section, &header) ||
		    (has_bytes(&header) && !fits(file, header.sh_offset, header.sh_size)))
			return cyc_fail(err, CYC_INVALID, CUT_OFF);
		unpacking->size += unpacked_size(file, &header);
	}
	if (unpacking->size > (uint64_t)unpacking->limit_mib << 20)
		return cyc_fail(err, CYC_INVALID,
				"its compressed sections unpack to more than the limit of %u MiB; leave them "
				"out with strip --strip-debug",
				unpacking->limit_mib);
	return 0;
}

static bool is_code(const GElf_Shdr *header)
{
	return has_bytes(header) && header->sh_flags & SHF_ALLOC && header->sh_flags & SHF_EXECINSTR;
}

void cyc_elf_survey(struct cyc_bytes file, struct cyc_elf_survey *survey)
{
	bool has_code = false, has_lines = false;
	Elf *elf = NULL;
	GElf_Shdr header;
	const void *id;

	*survey = (struct cyc_elf_survey){ 0 };
	if (begin_elf(file, &(struct unpacking){ .limit_mib = MAX_UNPACKED_MIB }, &elf,
		      &(struct cyc_error){ 0 })) {
		elf_end(elf);
		return;
	}
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		const uint64_t place[] = { header.sh_addr, header.sh_size };

		has_code |= is_code(&header);
		has_lines |= has_bytes(&header) && is_debug_section(elf, &header, "debug_line");
		survey->has_symbols |= header.sh_type == SHT_SYMTAB;
		if (header.sh_flags & SHF_ALLOC && header.sh_size)
			survey->layout =
				(uint32_t)crc32_z(survey->layout, (const uint8_t *)place, sizeof(place));
	}
	survey->is_debug_file = !has_code && survey->has_symbols;

	const ssize_t id_size = dwelf_elf_gnu_build_id(elf, &id);
	const char *link =
		has_lines && survey->has_symbols ? NULL : dwelf_elf_gnu_debuglink(elf, &survey->link_crc);

	if (id_size > 0)
		survey->layout = (uint32_t)crc32_z(survey->layout, id, (size_t)id_size);
	if (link)
		cyc_text_copy(survey->link, sizeof(survey->link), cyc_path_base(link));
	elf_end(elf);
}

static int read_sections(struct cyc_image *image, const struct cyc_elf_file *file, Elf *elf,
			 struct cyc_error *err)
{
	bool has_code = false;
	GElf_Shdr header;

	if (file->file.offset % 2)
		return cyc_fail(err, CYC_INVALID,
				"its offset is odd, but instructions lie at even addresses");
	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		if (has_bytes(&header) && header.sh_flags & SHF_ALLOC &&
		    add_section(image, file, elf, &header, err))
			return err->status;
		has_code |= is_code(&header);
	}
	if (!has_code)
		return cyc_fail(err, CYC_INVALID,
				"the ELF holds no code (is it a separate debug file?); " GIVE_THE_ELF);
	return 0;
}

static int read_symbols(struct cyc_image *image, struct cyc_elf_file *file, Elf *elf, struct cyc_error *err)
{
	Elf_Scn *symbols = NULL;
	GElf_Shdr header;

	for (Elf_Scn *section = NULL;
	     (section = elf_nextscn(elf, section)) && gelf_getshdr(section, &header);) {
		const bool has_lines = has_bytes(&header) && is_debug_section(elf, &header, "debug_line");
		const bool has_frames = has_bytes(&header) && is_debug_section(elf, &header, "debug_frame");

		if (has_bytes(&header) && header.sh_type == SHT_SYMTAB)
			symbols = section;
		image->info.has_lines |= has_lines;
		image->info.has_frames |= has_frames;
		file->has_dwarf |= has_lines || has_frames;
	}
	if (!symbols)
		return cyc_fail(err, CYC_INVALID,
				"the ELF is stripped: it has no symbols; give the one from before strip, or "
				"link without -s");
	return cyc_symbols_read(image, file, elf, symbols, err);
}

static bool runs_in_place(const struct cyc_section *section)
{
	return section->executable && !section->copied;
}

/* A bootloader and its application use the same RAM, one after the other. Code in flash has no such excuse.
 */
static int settle_overlaps(struct cyc_image *image, struct cyc_error *err)
{
	struct cyc_section *sections = image->sections.items;
	size_t kept = 0;

	for (size_t i = 0; i < image->sections.count; i++) {
		struct cyc_section *before = kept ? &sections[kept - 1] : NULL;

		if (!before || before->elf == sections[i].elf ||
		    sections[i].address - before->address >= before->size)
			sections[kept++] = sections[i];
		else if (runs_in_place(before) && runs_in_place(&sections[i]))
			return cyc_fail(
				err, CYC_INVALID,
				"%s and %s both have code at 0x%08x; name only what is on this core, "
				"or write "
				"FILE@OFFSET for one that runs at another address than it was linked for",
				before->elf->file.name, sections[i].elf->file.name, sections[i].address);
		else if (runs_in_place(&sections[i]) ||
			 (!runs_in_place(before) && sections[i].elf > before->elf))
			*before = sections[i];
	}
	image->sections.count = kept;
	return 0;
}

static int name_file(int status, const struct cyc_image *image, size_t index, struct cyc_error *err)
{
	if (status && image->info.file_count > 1)
		cyc_error_prefix(err, "%s: ", image->elves[index].file.name);
	return status;
}

int cyc_elf_read(struct cyc_image *image, struct cyc_error *err)
{
	struct unpacking unpacking = { image->limit_mib ? image->limit_mib : MAX_UNPACKED_MIB,
				       image->limit_mib ? image->info.size : 0 };
	Elf *elves[CYC_IMAGE_MAX_FILES] = { 0 };
	int status = 0;

	for (size_t i = 0; !status && i < image->info.file_count; i++) {
		status = begin_elf(image->elves[i].code, &unpacking, &elves[i], err);
		status = name_file(status ? status : read_sections(image, &image->elves[i], elves[i], err),
				   image, i, err);
	}
	cyc_sort(&image->sections, compare_sections);
	if (!status)
		status = settle_overlaps(image, err);
	for (size_t i = 0; i < image->info.file_count; i++) {
		struct cyc_elf_file *file = &image->elves[i];
		Elf *debug = NULL;

		if (!status && file->debug.bytes != file->code.bytes)
			status = name_file(begin_elf(file->debug, &unpacking, &debug, err), image, i, err);
		if (!status)
			status = name_file(read_symbols(image, file, debug ? debug : elves[i], err), image, i,
					   err);
		elf_end(debug);
		elf_end(elves[i]);
	}
	return status ? status : cyc_symbols_finish(image, err);
}
