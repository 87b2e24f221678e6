# Builds MicroPython for the four QEMU boards, from Debian's source package, into FOLDER.
# `make qemu` at the top of the repository calls this with the folder where the tests look.

FOLDER ?= $(error Run `make qemu` at the top of the repository)
BOARDS = m0 m3 m4f rv32
PACKAGE = micropython=1.25.0+ds-1
SUITE = trixie
SOURCE = $(FOLDER)/micropython-1.25.0

# The machine's own Debian mirror, asked through a private apt set-up that changes nothing.
MIRROR ?= $(or $(firstword $(shell apt-get indextargets --format '$$(REPO_URI)' 'Label: Debian')), \
	$(error No Debian mirror is set up. Run `apt-get update`, or give one as MIRROR=URL))
KEYRING = /usr/share/keyrings/debian-archive-keyring.gpg
APT = apt-get -qq -o Dir::Etc::sourcelist=$(FOLDER)/apt/sources.list -o Dir::Etc::sourceparts=- \
	-o Dir::State::lists=$(FOLDER)/apt/lists -o Dir::Cache=$(FOLDER)/apt/cache

.DELETE_ON_ERROR:
all: $(BOARDS:%=$(FOLDER)/%.elf)

# Named by the content of this folder, so that a change rebuilds and a fresh clone does not.
STAMP := $(FOLDER)/stamp-$(firstword $(shell cat $(sort $(wildcard *)) | cksum))

$(STAMP):
	mkdir -p $(FOLDER) && rm -f $(FOLDER)/stamp-* && touch $@

$(FOLDER)/%.elf: $(STAMP) | $(SOURCE)
	rm -rf $(SOURCE)/ports/qemu/build-$*
	$(MAKE) -s -C $(SOURCE)/ports/qemu BOARD=$* BOARD_DIR=$(CURDIR) BUILD=build-$* > $(FOLDER)/$*.log
	cp $(SOURCE)/ports/qemu/build-$*/firmware.elf $@

$(SOURCE):
	mkdir -p $(FOLDER)/apt/lists/partial $(FOLDER)/apt/cache
	echo "deb-src [signed-by=$(KEYRING)] $(MIRROR) $(SUITE) main" > $(FOLDER)/apt/sources.list
	$(APT) update
	cd $(FOLDER)/apt && $(APT) source --download-only $(PACKAGE) && tar xf micropython_*.orig.tar.xz
	mv $(FOLDER)/apt/$(notdir $@) $@
	rm -r $(FOLDER)/apt
