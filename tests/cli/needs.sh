# What these tests need. scripts/test sources this, after scripts/setup.sh.
# shellcheck shell=bash
need git git git
if have apt-get && [ -z "${quick:-}" ]; then
    { have gnome-keyring-daemon && have dbus-daemon; } || apt_install gnome-keyring dbus-daemon
fi
