# The media that carry the probe to a board. With CFG=FILE they hold that file as ibsprobe.cfg.

$(call take_as_text,CFG KEY CERT)

.PHONY: iso sign

iso: $(BUILD)/ibsprobe.iso ## an ISO for a BMC's virtual media; CFG=FILE adds an ibsprobe.cfg

sign: $(addprefix $(BUILD)/ibsprobe-signed.,efi img iso) ## the probe and its media for Secure Boot: KEY=FILE CERT=FILE

$(BUILD)/ibsprobe-signed.efi: $(BUILD)/ibsprobe.efi FORCE
	$(call step,SIGN) efi/image/sign.sh "$$KEY" "$$CERT" $< $@

CFG_CHECKSUM = $(if $(CFG),$(shell cksum 2>/dev/null < '$(subst ','\'',$(CFG))' || echo missing))
MEDIA_INPUTS := efi/image/media.sh $(BUILD)/stamp/CFG_CHECKSUM

$(BUILD)/%.img: $(BUILD)/%.efi $(MEDIA_INPUTS)
	$(call step,IMAGE) efi/image/media.sh $< $@ "$$CFG"

$(BUILD)/%.iso: $(BUILD)/%.efi $(MEDIA_INPUTS)
	$(call step,ISO) efi/image/media.sh $< $@ "$$CFG"
