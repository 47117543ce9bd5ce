"""One file per family, over the classes in base.py and gibbs/family.py."""
