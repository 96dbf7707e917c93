"""Adding, editing and removing a pool's rows while its sessions run."""
