#include "efi/arguments.h"

#include "efi/volume.h"
#include "lib/cli/load_options.h"

#include <efishell.h>

#define CONFIG_NAME         "ibsprobe.cfg"
#define CONFIG_NAME_NOTEPAD "ibsprobe.cfg.txt" /* Windows adds the ending, and then hides it */

static EFI_SHELL_PARAMETERS_PROTOCOL *shell_parameters(void)
{
    EFI_GUID guid = EFI_SHELL_PARAMETERS_PROTOCOL_GUID;
    void *parameters = NULL;
    return boot_services->HandleProtocol(image_handle, &guid, &parameters) == EFI_SUCCESS ? parameters : NULL;
}

bool started_from_shell(void)
{
    return shell_parameters() != NULL;
}

/* The last name in the path that the image was loaded from; empty if there is none. */
static void image_name(char *name, size_t size)
{
    size_t length = 0;
    const EFI_DEVICE_PATH *node = loaded_image->FilePath;
    for (; node && !IsDevicePathEnd(node) && (size_t)DevicePathNodeLength(node) >= sizeof *node;
         node = NextDevicePathNode(node)) {
        if (DevicePathType(node) != MEDIA_DEVICE_PATH || DevicePathSubType(node) != MEDIA_FILEPATH_DP) {
            continue;
        }
        struct charset_reader path = {(const uint8_t *)(node + 1), (size_t)DevicePathNodeLength(node) - sizeof *node,
                                      sizeof(CHAR16), false};
        length = 0;
        for (uint32_t code; path.size && (code = charset_next(&path)) != 0 && length + 1 < size;) {
            name[length] = (char)code;
            length = is_path_separator((char)code) ? 0 : length + 1;
        }
    }
    name[length] = '\0';
}

static bool read_command_line(struct script *script, const struct out *notes, struct outcome *outcome)
{
    const EFI_SHELL_PARAMETERS_PROTOCOL *shell = shell_parameters();
    if (shell) {
        return shell->Argc <= 1 || script_read_arguments(script, shell->Argv + 1, shell->Argc - 1, outcome);
    }
    struct charset_reader text;
    size_t size = min_u64(loaded_image->LoadOptionsSize, SCRIPT_BYTES_MAX);
    if (!load_options_text(loaded_image->LoadOptions, size, &text)) {
        out_printf(notes, "note: the boot entry's LoadOptions (%u bytes) are not text; ignored\n",
                   loaded_image->LoadOptionsSize);
        return true;
    }
    char name[PATH_SIZE];
    image_name(name, sizeof name);
    load_options_skip_name(&text, name);
    return script_read_text(script, text, NULL, outcome);
}

/* Reads SCRIPT_BYTES_MAX at most. */
static bool read_config_from(struct script *script, const char *name, uint64_t offset, struct outcome *outcome)
{
    static uint8_t bytes[SCRIPT_BYTES_MAX];
    size_t size = sizeof bytes;
    return volume_read(name, offset, bytes, &size, outcome) &&
           script_read_text(script, charset_detect(bytes, size), name, outcome);
}

static bool read_config(struct script *script, const char *name, struct outcome *outcome)
{
    uint64_t size;
    if (!volume_file_size(name, OPEN_READ, &size, outcome)) {
        return false;
    }
    if (size <= SCRIPT_BYTES_MAX) {
        return read_config_from(script, name, 0, outcome);
    }
    outcome_set(outcome, VERDICT_ERROR, "%s has %lu bytes; the limit is %lu", name, size, SCRIPT_BYTES_MAX);
    script->bad_lines.out = NULL;
    /* None of it will run, but its start or its end may say what to do afterwards. */
    read_config_from(script, name, 0, outcome);
    read_config_from(script, name, round_up(size - SCRIPT_BYTES_MAX, sizeof(uint32_t)), outcome);
    return false;
}

static bool read_any_config(struct script *script, const struct out *notes, struct outcome *outcome)
{
    EFI_STATUS volume = volume_status();
    if (volume != EFI_SUCCESS && volume != EFI_NO_MAPPING) {
        outcome_warn(outcome, notes, "cannot open the boot volume (%s), so any " CONFIG_NAME " on it is not read",
                     volume_cause(volume));
        return true;
    }
    bool has_notepad_file = volume_has(CONFIG_NAME_NOTEPAD);
    if (!volume_has(CONFIG_NAME)) {
        return !has_notepad_file || read_config(script, CONFIG_NAME_NOTEPAD, outcome);
    }
    if (has_notepad_file) {
        out_text(notes, "note: " CONFIG_NAME_NOTEPAD " is ignored, because " CONFIG_NAME " exists\n");
    }
    return read_config(script, CONFIG_NAME, outcome);
}

bool arguments_read(struct script *script, const struct out *notes, struct outcome *outcome)
{
    script->bad_lines.out = notes;
    return read_command_line(script, notes, outcome) &&
           (!script_is_empty(script) || read_any_config(script, notes, outcome)) && script_finish(script, outcome);
}
