#nullable disable

using Game.Net;
using UnityEngine;

namespace Game
{
    public sealed class Client : MonoBehaviour, System.IDisposable
    {
        private readonly Move move = new Move();
        private GameConnection connection;

        // Your input code sets this, whichever of Unity's two input systems it uses.
        public Vector2 Steering { get; set; }

        private void Start()
        {
            Application.runInBackground = true; // or else Update stops when the window loses focus
            connection = new GameConnection(PkTransport.Tcp("127.0.0.1", 8081));
            connection.Connected += () => connection.SendJoin(new Join { Name = "Ada" });
            connection.Disconnected += (reason, error) => Debug.Log(error?.Message ?? reason);
            connection.ReceivePlayers().Added += (id, player) => Debug.Log(player.At);
        }

        private void Update()
        {
            (move.X, move.Y) = (Steering.x, Steering.y);
            connection.SendMove(move);
            connection.Poll();
        }

        private void OnDestroy() => Dispose();

        public void Dispose() => connection.Dispose();
    }
}
