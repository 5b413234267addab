// Finds words in texts, whatever their case and however their umlauts are spelled.

/** @type {Record<string, string>} */
const letters = { "ß": "ss", "æ": "a", "œ": "o", "ø": "o", "ł": "l", "ı": "i" };

/**
 * Gives "München", "Muenchen" and "MUNCHEN" one form: plain words, each between spaces.
 * @param {string} text
 * @returns {string}
 */
export function fold(text) {
  const plain = text.normalize("NFKD").toLowerCase().replace(/[\p{M}\p{Cf}]/gu, "").replace(/[ßæœøłı]/g, (letter) => letters[letter]);
  return ` ${plain.replace(/([aou])e+/g, "$1").replace(/[^\p{L}\p{N}]+/gu, " ").trim()} `;
}

/**
 * Turns a query into the pieces that a folded text must hold. A long word may
 * stand inside a compound. A short one must start a word, and an acronym that
 * is known as a whole word must be one, so that "TUB" does not find "Tübingen".
 * @param {string} query
 * @param {(word: string) => boolean} known
 * @returns {string[]}
 */
export function terms(query, known) {
  return query.normalize("NFC").split(/[^\p{L}\p{N}\p{M}\p{Cf}]+/u).flatMap((typed) => {
    const word = fold(typed).trim();
    if (word === "") return [];
    const acronym = /^[A-Z]{2,5}$/.test(typed) || /^[a-z]{2,3}$/i.test(typed);
    if (acronym && known(` ${word} `)) return [` ${word} `];
    return [typed.length <= 3 ? ` ${word}` : word];
  });
}

/**
 * Rates folded texts, the most telling first. It is 0 unless every term is in one of them.
 * @param {string[]} texts
 * @param {string[]} wanted
 * @returns {number}
 */
export function score(texts, wanted) {
  let sum = 1;
  for (const term of wanted) {
    const i = texts.findIndex((text) => text.includes(term));
    if (i < 0) return 0;
    sum += (texts.length - i) * (texts[i].includes(` ${term.trim()} `) ? 2 : 1);
  }
  return sum;
}
