"""The tables of the stages that rewrite text. `normalizers.py` chooses among them."""
