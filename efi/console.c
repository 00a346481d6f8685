#include "efi/console.h"

#include "efi/firmware.h"
#include "efi/log.h"
#include "lib/base/bits.h"

#define CHUNK_CHARACTERS 128
#define CHARACTER_CTRL_C 0x03
#define CHARACTER_ESC    0x1B

/* A noisy serial line may never run out of keys. */
#define KEYS_PER_LOOK_MAX 32

static CHAR16 chunk[CHUNK_CHARACTERS + sizeof "\r\n"];
static size_t chunk_length;
static bool aborted;

static void put(char character)
{
    if (character == '\n') {
        chunk[chunk_length++] = '\r';
    }
    chunk[chunk_length++] = (unsigned char)character;
    if (character == '\n' || chunk_length >= CHUNK_CHARACTERS) {
        chunk[chunk_length] = 0;
        chunk_length = 0;
        if (system_table->ConOut) {
            system_table->ConOut->OutputString(system_table->ConOut, chunk);
        }
    }
}

static void console_write(void *context, const char *text, size_t length)
{
    (void)context;
    for (size_t i = 0; i < length; i++) {
        put(text[i]);
    }
    log_write(text, length);
}

const struct out console = {console_write, NULL};

/* Some firmware freezes if it is asked for a key that is not there, so the event is asked first. */
static bool take_key(EFI_INPUT_KEY *key)
{
    SIMPLE_INPUT_INTERFACE *input = system_table->ConIn;
    return input && boot_services->CheckEvent(input->WaitForKey) == EFI_SUCCESS &&
           input->ReadKeyStroke(input, key) == EFI_SUCCESS;
}

bool console_aborted(void)
{
    EFI_INPUT_KEY key;
    for (int i = 0; i < KEYS_PER_LOOK_MAX && take_key(&key); i++) {
        aborted |= key.ScanCode == SCAN_ESC || key.UnicodeChar == CHARACTER_ESC || key.UnicodeChar == CHARACTER_CTRL_C;
    }
    return aborted;
}

void console_forget_keys(void)
{
    console_aborted();
    aborted = false;
}

void console_wait_for_enter(void)
{
    console_forget_keys();
    EFI_INPUT_KEY key = {0};
    while (key.UnicodeChar != CHAR_CARRIAGE_RETURN) {
        UINTN index;
        if (!system_table->ConIn || boot_services->WaitForEvent(1, &system_table->ConIn->WaitForKey, &index)) {
            boot_services->Stall(MICROSECONDS_PER_SECOND);
        }
        take_key(&key);
    }
}
