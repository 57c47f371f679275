/* SPDX-License-Identifier: GPL-2.0-or-later */
/* Starts a chip as its vendor's code does, says what it finds on a UART, and then waits for an ADC. */
#include "field.h"

// NOLINTNEXTLINE(performance-no-int-to-ptr): registers at computed addresses
#define REG(address) (*(volatile uint32_t *)(address))
#define AWAIT(condition) while (!(condition))

static void put(char letter);

static void say(const char *text, int is_true)
{
	for (; is_true && *text; text++)
		put(*text);
}

#if defined(RP2040)
#define ADC_RESULT 0x4004c004
#define SET 0x2000
#define CLEAR 0x3000

static void put(char letter)
{
	AWAIT(!(REG(0x40034018) & 0x20));
	REG(0x40034000) = (uint8_t)letter;
}

typedef uint32_t rom_function(uint32_t, uint32_t, uint32_t);

static uint32_t call_rom(const char *name, uint32_t a, uint32_t b, uint32_t c)
{
	static const uint16_t *volatile header = (const uint16_t *)0x14;
	const uint32_t found =
		((rom_function *)(uint32_t)header[2])(header[0], (uint32_t)(name[0] | name[1] << 8), 0);

	return ((rom_function *)found)(a, b, c);
}

static void start(void)
{
	static uint32_t words[4];

	REG(0x4000c000 + CLEAR) = 1 << 22;
	AWAIT(REG(0x4000c008) == 1 << 22);
	AWAIT(REG(0x40024004) >> 31 && REG(0x40028000) >> 31);
	REG(0x40008030 + SET) = 2;
	AWAIT(REG(0x40008038) == 4);
	REG(0x40034024) = 8;
	REG(0x40034030) = 0x301;

	const uint32_t due = REG(0x40054028) + 2000;

	REG(0x40054038) = 8;
	REG(0x4005401c) = due;
	AWAIT(NVIC_ISER[64] & 8);
	say("timer ", REG(0x40054028) - due < 100 && !REG(0x40054020));

	REG(0xd0000068) = (uint32_t)-47;
	REG(0xd000006c) = 5;
	say("divider ", REG(0xd0000074) == (uint32_t)-2 && REG(0xd0000070) == (uint32_t)-9);

	call_rom("MS", (uint32_t)words, 0x5a, 7);
	call_rom("MC", (uint32_t)&words[2], (uint32_t)words, 4);
	call_rom("MC", (uint32_t)&words[3] + 1, (uint32_t)words, 2);
	say("rom ", words[1] == 0x5a5a5a && words[2] == 0x5a5a5a5a && words[3] == 0x5a5a00 &&
			    call_rom("L3", 0x500, 0, 0) == 21 && call_rom("L3", 0, 0, 0) == 32 &&
			    call_rom("T3", 0x500, 0, 0) == 8 && call_rom("P3", 0x500, 0, 0) == 2 &&
			    call_rom("R3", 0x500, 0, 0) == 0xa00000);
}
#elif defined(NRF52)
#define ADC_RESULT 0x40007104

static void put(char letter)
{
	static volatile char buffer;

	buffer = letter;
	REG(0x40002544) = (uint32_t)&buffer;
	REG(0x40002548) = 1;
	REG(0x40002158) = 0;
	REG(0x40002008) = 1;
	AWAIT(REG(0x40002158));
}

static void start(void)
{
	REG(0x40000518) = 1;
	REG(0x40000008) = 1;
	AWAIT(REG(0x40000104) && REG(0x40000418) == 0x10001 && REG(0xf0000fe0) == 6);
	/* The end of a transmission stops the transmitter, through PPI. */
	REG(0x4001f510) = 0x40002120;
	REG(0x4001f514) = 0x4000200c;
	REG(0x4001f504) = 1;
	REG(0x40002500) = 8;

	/* 66 ticks of RTC1 are 2014 of TIMER0, which starts over at 1500. */
	REG(0x40008540) = 1500;
	REG(0x40008200) = 1;
	REG(0x40011540) = 66;
	REG(0x40011304) = 1 << 16;
	REG(0x40008000) = 1;
	REG(0x40011000) = 1;
	AWAIT(NVIC_ISER[64] & 1 << 17);
	REG(0x40008044) = 1;
	say("timer ", REG(0x40011504) == 66 && REG(0x40008140) && REG(0x40008544) - 514 < 20);
}
#else
#if defined(STM32G0)
enum {
	RCC = 0x40021000,
	APB1ENR = 0x3c,
	SWS = 3,
	SR = 0x1c,
	DR = 0x28,
	BRR = 0xc,
	CR1 = 0,
	UE = 1,
	TIM4_IRQ = 16
};
#define PLL_ON() (REG(RCC) |= 1 << 24)
#else
enum {
	RCC = 0x40023800,
	APB1ENR = 0x40,
	SWS = 2,
	SR = 0,
	DR = 4,
	BRR = 8,
	CR1 = 0xc,
	UE = 0x2000,
	TIM4_IRQ = 30
};
#define PLL_ON() (REG(0x42470060) = 1) /* through its bit-band alias */
#endif
#define ADC_RESULT 0x40012440
#define USART2 0x40004400

static void put(char letter)
{
	AWAIT(REG(USART2 + CR1) & UE && REG(USART2 + SR) & 0x80);
	REG(USART2 + DR) = (uint8_t)letter;
}

static void start(void)
{
	AWAIT(!(REG(RCC) & 1 << 25));
	REG(RCC) |= 1 << 16;
	PLL_ON();
	AWAIT((~REG(RCC) & (1 << 17 | 1 << 25)) == 0);
	REG(RCC + 8) = 2;
	AWAIT((REG(RCC + 8) >> SWS & 3) == 2);
	REG(USART2 + BRR) = 500;
	REG(USART2 + CR1) = UE | 8;

	REG(RCC + APB1ENR) |= 4;
	REG(0x40000828) = 99;
	REG(0x40000838) = 300;
	REG(0x4000080c) = 4;
	REG(0x40000800) = 1;
	AWAIT(NVIC_ISER[64] & 1 << TIM4_IRQ);
	say("timer ", REG(0x40000824) == 300);
}
#endif

KEEP void await_adc(void)
{
	AWAIT(REG(ADC_RESULT) & 2); /* spins here */
}

int main(void)
{
	start();
	say("up\033[2J\r\n", 1);
	await_adc();
	say("converted\n", 1);
	for (;;)
		wait_for_interrupt();
}
