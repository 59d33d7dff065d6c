"""Machine-proposed rules (Interactive Weak Supervision: Boecking, Neiswanger, Xing and Dubrawski 2021)."""
