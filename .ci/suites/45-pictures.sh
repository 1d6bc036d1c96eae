node scripts/draw-pictures.mjs --check
