"""The parts of `simulate`: what is drawn, what is measured, who works, and what is kept."""
