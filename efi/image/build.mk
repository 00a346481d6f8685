# The media that carry the probe to a board.

$(BUILD)/%.img: $(BUILD)/%.efi efi/image/usb-image.sh
	$(call step,IMAGE) efi/image/usb-image.sh $< $@
