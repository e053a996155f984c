Classical:
  - Orchestral
Electronic:
  - Ambient
  - Synth score
Rock:
  - Metal
