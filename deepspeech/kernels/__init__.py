"""Operations that stock PyTorch runs slowly, each beside its plain reference."""
