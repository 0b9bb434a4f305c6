// The example texts, with their languages. A test checks their trees against the bundled models.

const EXAMPLES = [
  ["it", "Il treno della notte parte domani. Nessuno dorme."],
  ["it", "Vorrei vederlo alla fine dell’estate."],
  ["en", "She saw the man with a telescope."],
  ["fr", "Nous avons parlé du projet au directeur."],
  ["es", "Los niños llegaron al mercado del pueblo."]
];
