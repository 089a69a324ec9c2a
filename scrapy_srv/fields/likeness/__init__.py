"""Finding a field where no taught layout holds, by its likeness to the taught values."""
