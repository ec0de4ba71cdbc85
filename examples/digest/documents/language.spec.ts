import { expect, test } from '@jest/globals';
import { languageOf } from './language.js';

test.each([
  ['Bees are called 蜜蜂 in Chinese.', 'en'],
  ['用 npm install 安装依赖，然后启动服务。', 'zh'],
  ['蜂は果樹園で花粉を運びます。', 'ja'],
  ['Пчёлы переносят пыльцу.', 'ru'],
  ['Οι μέλισσες, 1 2 3', undefined],
])('%s is in %s', (text, language) => {
  expect(languageOf(text)).toBe(language);
});
