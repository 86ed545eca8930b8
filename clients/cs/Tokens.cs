using System;
using System.Collections;
using System.Collections.Generic;
using System.Globalization;
using System.Linq;
using System.Reflection;
using System.Text;

namespace Corpus
{
    // Builds values from one line of a corpus, and compares them.
    internal sealed class Tokens
    {
        private const BindingFlags Own = BindingFlags.Public | BindingFlags.Instance | BindingFlags.DeclaredOnly;
        private readonly Queue<string> left;

        public Tokens(string line) => left = new Queue<string>(line.Split(' '));

        public bool IsDone => left.Count == 0;

        // A text in which equal values are equal, with all NaNs as one.
        public static string Spell(object? v) => v switch
        {
            null => "nil",
            float f => float.IsNaN(f) ? "NaN" : Spell(BitConverter.DoubleToInt64Bits(f)),
            double d => double.IsNaN(d) ? "NaN" : Spell(BitConverter.DoubleToInt64Bits(d)),
            string s => "\"" + s + "\"",
            IConvertible c => c.ToString(CultureInfo.InvariantCulture),
            PkTime t => Spell(t.Seconds) + "." + Spell(t.Nanos),
            IDictionary map => "{" + string.Join(",", map.Keys.Cast<object>().Select(key => Spell(key) + ":" + Spell(map[key])).OrderBy(entry => entry, StringComparer.Ordinal)) + "}",
            IEnumerable list => "[" + string.Join(",", list.Cast<object>().Select(Spell)) + "]",
            _ => v.GetType().Name + "(" + string.Join(",", Fields(v.GetType()).Select(f => Spell(f.GetValue(v)))) + ")",
        };

        public string Next() => left.Dequeue();

        public bool IsNext(string token) => left.Peek() == token;

        public bool Is(string token) => IsNext(token) && Next() == token;

        public T Number<T>() => (T)Convert.ChangeType(Next(), typeof(T), CultureInfo.InvariantCulture);

        // The bytes lie in the middle of their array, as those of a socket do.
        public ArraySegment<byte> Bytes()
        {
            string hex = "ff" + Next().Substring(1) + "ff";
            return new ArraySegment<byte>(Enumerable.Range(0, hex.Length / 2).Select(i => Convert.ToByte(hex.Substring(2 * i, 2), 16)).ToArray(), 1, (hex.Length / 2) - 2);
        }

        public object? Value(Type type)
        {
            type = Nullable.GetUnderlyingType(type) ?? type;
            return Next() switch
            {
                "true" => true,
                "false" => false,
                "nil" => null,
                "int" or "big" => type.IsEnum ? Enum.Parse(type, Next()) : Convert.ChangeType(Next(), type, CultureInfo.InvariantCulture),
                "float" => Convert.ChangeType(BitConverter.Int64BitsToDouble(Convert.ToInt64(Next(), 16)), type, CultureInfo.InvariantCulture),
                "text" => Encoding.UTF8.GetString(Bytes().ToArray()),
                "bytes" => type == typeof(List<byte>) ? Bytes().ToList() : (object)Bytes(),
                "time" => new PkTime(Number<long>(), Number<int>()),
                "list" => List(type),
                "map" or "pairs" => Map(type),
                "box" => Activator.CreateInstance(type, new[] { Value(type.GenericTypeArguments[0]) }),
                "case" => Struct(type.Assembly.GetType(type.FullName + Next())!, false),
                _ => Struct(type, Next() != ""),
            };
        }

        private static IEnumerable<FieldInfo> Fields(Type type) => type.GetFields(Own | BindingFlags.NonPublic).OrderBy(f => f.MetadataToken);

        private object Struct(Type type, bool hasNames)
        {
            object v = Activator.CreateInstance(type)!;
            foreach (var field in Fields(type))
            {
                _ = hasNames ? Next() : "";
                field.SetValue(v, Value(field.FieldType));
            }
            return v;
        }

        private object List(Type type)
        {
            var element = type.GetElementType() ?? type.GenericTypeArguments[0];
            var array = Array.CreateInstance(element, Number<int>());
            for (int i = 0; i < array.Length; i++)
            {
                array.SetValue(Value(element), i);
            }
            return type.IsArray ? array : Activator.CreateInstance(type, new object[] { array })!;
        }

        private IDictionary Map(Type type)
        {
            var map = (IDictionary)Activator.CreateInstance(type)!;
            for (int count = Number<int>(); count > 0; count--)
            {
                map[Value(type.GenericTypeArguments[0])!] = Value(type.GenericTypeArguments[1]);
            }
            return map;
        }
    }
}
