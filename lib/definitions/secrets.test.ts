import { expect, it } from 'vitest';
import { MASK, NOT_KEPT, replaceSecrets, withoutSecrets } from './secrets';

const mask = (typeProperties: object) =>
  JSON.parse(replaceSecrets(JSON.stringify({ properties: { typeProperties } }), () => '#')).properties
    .typeProperties;

it.each([
  ['AccountName=a;AccountKey=abc+/==;EndpointSuffix=x', 'AccountName=a;AccountKey=#;EndpointSuffix=x'],
  ['Server=s; PWD = two words ;User ID=u', 'Server=s; PWD = #;User ID=u'],
  ['Password="a;b""c";Database=d', 'Password=#;Database=d'],
  ["Password='a;b';Database=d", 'Password=#;Database=d'],
  [
    'BlobEndpoint=http://h/;SharedAccessSignature=sv=1&sig=abc',
    'BlobEndpoint=http://h/;SharedAccessSignature=#',
  ],
  ['postgres://user:p@ss@host/db', 'postgres://user:#@host/db'],
  ['https://host/c?sv=1&sig=abc%3D&sp=r', 'https://host/c?sv=1&sig=#&sp=r'],
  [
    'Host=h;SSLPassword=a;Jet OLEDB:Database Password=b',
    'Host=h;SSLPassword=#;Jet OLEDB:Database Password=#',
  ],
  [
    'Accept: text/csv\nAuthorization: Bearer abc\nx-api-key: def',
    'Accept: text/csv\nAuthorization: #\nx-api-key: #',
  ],
  ['client_secret=abc&scope=all&subscription-key=def', 'client_secret=#&scope=all&subscription-key=#'],
  [
    "$$Text.Format('/x?token={0:yyyy}&code=abc', SliceStart)",
    "$$Text.Format('/x?token={0:yyyy}&code=#', SliceStart)",
  ],
  ['AccountName=<accountname>;AccountKey=<accountkey>', 'AccountName=<accountname>;AccountKey=<accountkey>'],
])('masks within %s', (connectionString, expected) =>
  expect(mask({ connectionString })).toEqual({ connectionString: expected }),
);

it('masks whole values by their key, of any type and at any depth', () => {
  const settings = {
    Password: 1234,
    extendedProperties: { apiKey: 'k', region: 'r' },
    note: { type: 'SecureString', value: 'v' },
  };
  expect(mask(settings)).toEqual({
    Password: '#',
    extendedProperties: { apiKey: '#', region: 'r' },
    note: { type: 'SecureString', value: '#' },
  });
});

it('leaves an expression whole whatever its key, but not a password that only starts like one', () => {
  const Key = "$$Text.Format('{0:yyyy}', SliceStart)";
  expect(mask({ Key, password: '$$ecret' })).toEqual({ Key, password: '#' });
});

it('counts any change beside a secret as a change of address, bar harmless ones', () => {
  const addressOf = (rest: object) => {
    let found = '';
    replaceSecrets(
      JSON.stringify({ typeProperties: { password: 'p', ...rest } }),
      (secret) => (found = secret.address),
    );
    return found;
  };
  expect(addressOf({ connectionString: 'Data Source=a' })).not.toBe(
    addressOf({ connectionString: 'Data Source=b' }),
  );
  expect(addressOf({ box: 'a' })).not.toBe(addressOf({ box: 'b' }));
  expect(addressOf({ box: 'a', database: 'x' })).toBe(addressOf({ Box: 'a', database: 'y' }));
});

it('leaves queries and ordinary keys alone', () => {
  const settings = { sqlReaderQuery: 'select 1; password=2', partitionKey: 'p', keyColumn: 'id' };
  expect(mask(settings)).toEqual(settings);
});

it('masks a secret that was commented out, and keeps the rest as authored', () => {
  const source = '{\n  // "password": "old one",\n  /* Server=s;Password=older */ "a": 1,\n}';
  expect(replaceSecrets(source, () => MASK)).toBe(
    `{\n  // "password": "${MASK}",\n  /* Server=s;Password=${MASK} */ "a": 1,\n}`,
  );
});

it('keeps no typed secret in a draft, even a half-written one', () => {
  const draft = withoutSecrets(
    `{ "accessKey": "${MASK}" "password": "hunter2", "connectionString": "Pwd=hunter3`,
  );
  expect(draft).not.toContain('hunter');
  expect(draft).toContain(MASK);
  expect(draft).toContain(NOT_KEPT);
});
